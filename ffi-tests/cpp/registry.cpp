// Registry: config files, lookup and metrics.

#include <unistd.h>

#include <atomic>
#include <fstream>
#include <vector>

#include "fixture.hpp"

using namespace halfopen;
using namespace std::literals;

TEST(invalid_watched_file_notifies_the_queue_and_listeners) {
  char path[] = "/tmp/halfopen-XXXXXX";
  CHECK(close(mkstemp(path)) == 0);
  std::ofstream(path) << "[policies.fraud]\nbulkhead = 5\n";
  std::atomic<bool> listener_notified = false;
  Registry registry = Registry::open(path);
  CHECK(registry.policy("fraud").snapshot().bulkhead_limit == 5u);
  registry.watch(path);
  registry.queue_notices();
  registry.on_event([&](const Notice &notice) {
    if (notice.kind == Notice::Kind::refused && notice.text.contains("atempts"))
      listener_notified = true;
  });
  std::ofstream(path, std::ios::app) << "atempts = 1\n";
  std::optional<Notice> notice;
  wait_until([&] { return (notice = registry.next_notice()).has_value(); });
  wait_until([&] { return listener_notified.load(); });
  CHECK(unlink(path) == 0 && notice && notice->kind == Notice::Kind::refused && !notice->event);
  CHECK(notice->text.contains("atempts"));
  CHECK(throws_invalid_argument(path, [&] { Registry::open(path); }));
}

TEST(metric_rows_match_the_prometheus_text) {
  Registry registry;
  registry.load_text("a.toml", "[policies.fraud]");
  registry.policy("fraud").request().call([](Attempt &) {});
  std::string text = registry.prometheus_text();
  int match_count = 0;
  for (const MetricFamily &family : registry.metrics()) {
    for (const Row &row : family.rows) CHECK(text.contains('\n' + family.name + row.suffix));
    if (family.name != "halfopen_policy_answered_total") continue;
    CHECK(family.kind == MetricKind::counter && !family.help.empty() && family.rows.size() == 1);
    const auto &[label, value] = family.rows[0].labels.at(0);
    match_count += label == "name" && value == "fraud" && family.rows[0].value == 1;
  }
  CHECK(match_count == 1);
}

TEST(policy_reference_remains_valid_across_reloads_and_errors) {
  ManualClock clock;
  Registry registry(clock);
  registry.load_text("a.toml", "[policies.fraud]");
  Policy &fraud = registry.policy("fraud");
  CHECK(!registry.prometheus_text().contains("halfopen_keys"));
  fraud.keys().force_open("acme");

  registry.load_text("a.toml", "[policies.fraud]\nbulkhead = 5");
  CHECK(throws_invalid_argument("a.toml:2:",
                                [&] { registry.load_text("a.toml", "[policies.fraud]\nx = 1"); }));
  CHECK(throws_invalid_argument("NUL",
                                [&] { registry.load_text("a.toml", "[policies.fraud]\0x"s); }));
  CHECK(throws_invalid_argument("no/such.toml", [&] { registry.load("no/such.toml"); }));
  CHECK(throws_invalid_argument("no/such.toml", [&] { registry.watch("no/such.toml"); }));
  CHECK(throws_invalid_argument("did you mean", [&] { registry.policy("fruad"); }));
  CHECK(&registry.policy("fraud") == &fraud && fraud.snapshot().bulkhead_limit == 5u);

  auto get_score = [&](const char *key) {
    Request request = fraud.request().key(key);
    return request.fallback([](const Stopped &) { return 0; }).call([](Attempt &) { return 7; });
  };
  CHECK(get_score("acme") == 0 && get_score("globex") == 7);
}

TEST(registered_object_and_its_listeners_may_be_destroyed_first) {
  Registry registry;
  registry.queue_notices();
  int event_count = 0;
  {
    Policy policy;
    policy.breaker().on_event([&](const Event &) { event_count++; });
    registry.add("fraud", policy);
    registry.add("plain", Breaker());
    registry.add("tenants", KeyedBreaker());
    CHECK(throws_invalid_argument("taken", [&] { registry.add("plain", policy); }));
  }
  registry.policy("fraud").breaker().force_open();
  CHECK(event_count == 0 && registry.next_notice()->name == "fraud"s && !registry.next_notice());
  CHECK(registry.prometheus_text().contains("\nhalfopen_keys{name=\"tenants\"} 0\n"));
}

TEST(list_policies_returns_sorted_policy_names) {
  Registry registry;
  CHECK(registry.list_policies().empty());
  registry.load_text("a.toml", "[policies.search]\n[policies.fraud]");
  registry.add("payments", Policy());
  registry.add("standalone", Breaker());
  CHECK(registry.list_policies() == std::vector{"fraud"s, "payments"s, "search"s});
}
