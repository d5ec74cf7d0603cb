#include "check.h"

static constexpr size_t MAX_TESTS = 1000;
static void (*tests[MAX_TESTS])();
static size_t test_count;

void register_test(void (*test)()) {
  CHECK(test_count < MAX_TESTS);
  tests[test_count++] = test;
}

int main() {
  CHECK(test_count > 0);
  for (size_t i = 0; i < test_count; i++) tests[i]();
  printf("%zu tests passed\n", test_count);
}
