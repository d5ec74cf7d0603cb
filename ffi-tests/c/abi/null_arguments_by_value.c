// NULL in the halfopen_value_ functions. The Java binding's tests cover their other behaviour.

#include "fixture.h"

TEST(null_in_by_value_functions) {
  halfopen_value_free_words(nullptr);
  CHECK(halfopen_value_acquire(nullptr, 0, 0) == HALFOPEN_VALUE_ERROR);
  CHECK_NULL_ERROR(halfopen_value_record(nullptr, 0, 0, 0, HALFOPEN_SUCCESS));
  CHECK(halfopen_value_call_begin(nullptr, 0, 0, 0, 0, nullptr, 0) == HALFOPEN_VALUE_ERROR);
  CHECK(halfopen_value_call_report(nullptr, HALFOPEN_VERDICT_SUCCESS) == HALFOPEN_VALUE_STEP_ERROR);
  CHECK(halfopen_value_call_resume(nullptr) == HALFOPEN_VALUE_STEP_ERROR);
}
