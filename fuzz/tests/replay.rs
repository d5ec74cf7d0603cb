//! Runs the fuzz targets without libFuzzer, on each seed and on single-byte mutations of it.

use std::fs;

const MUTATIONS_PER_SEED: usize = 50;

fn replay_seeds(target_name: &str, run_target: fn(&[u8])) {
    let entries: Vec<_> = fs::read_dir(format!("seeds/{target_name}")).unwrap().collect();
    assert!(!entries.is_empty(), "seeds/{target_name} is empty");
    for path in entries.into_iter().map(|entry| entry.unwrap().path()) {
        println!("{}", path.display());
        let (seed, mut rng) = (fs::read(path).unwrap(), fastrand::Rng::with_seed(1));
        run_target(&seed);
        for _ in 0..MUTATIONS_PER_SEED {
            let mut input = seed.clone();
            input[rng.usize(..seed.len())] = seed[rng.usize(..seed.len())];
            run_target(&input);
        }
    }
}

#[test]
fn abi_target_passes_on_seeds_and_random_inputs() {
    replay_seeds("abi", halfopen_fuzz::abi::run);
    for rng_seed in 0..300 {
        println!("rng_seed={rng_seed}");
        let mut input = [0; 1024];
        fastrand::Rng::with_seed(rng_seed).fill(&mut input);
        halfopen_fuzz::abi::run(&input);
    }
}

#[test]
fn settings_target_passes_on_seeds() {
    replay_seeds("settings", halfopen_fuzz::settings::check_input);
}

#[test]
fn log_target_passes_on_seeds() {
    replay_seeds("log", halfopen_fuzz::log::run);
}
