//! A successful call with and without cluster mode.

use crate::breaker::{Load, create_breaker, create_workload};
use crate::harness::Suite;
use halfopen_test_support::{RedisServer, wait_until};

pub fn run_cases(suite: &mut Suite) {
    let redis = RedisServer::start();
    let url = redis.get_url();
    for (rule, settings) in [("count", "window=100calls"), ("time", "")] {
        for thread_count in [1, 2] {
            let member = create_breaker(&format!("{settings} cluster={url} cluster_name={rule}"));
            wait_until("the breaker connects", || {
                member.cluster().is_some_and(|status| status.connected)
            });
            for (mode, breaker) in [("alone", create_breaker(settings)), ("in-cluster", member)] {
                let case = format!("breaker/{rule}/cluster/{mode}");
                suite.run_case(
                    &case,
                    thread_count,
                    create_workload(breaker, Load::Failing(0)),
                    vec![],
                );
            }
        }
    }
}
