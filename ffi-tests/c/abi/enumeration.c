// The settings table and the names of enum values.

#include <math.h>

#include "fixture.h"

static bool accepts_value(const char *name, const char *value) {
  CONFIG(config);
  return halfopen_config_set(config, name, value, nullptr) == HALFOPEN_OK;
}

static bool accepts_number(const char *name, double number, const char *unit) {
  char value[64];
  snprintf(value, sizeof value, "%.15g%s", number, unit);
  return accepts_value(name, value);
}

TEST(settings_table_describes_what_config_set_accepts) {
  halfopen_setting setting = {.size = sizeof setting};
  size_t count = 0, bounded_count = 0;
  for (; halfopen_get_setting(count, &setting) == HALFOPEN_OK; count++) {
    const char *name = setting.name;
    CHECK(*setting.scope && *setting.range && *setting.default_value && *setting.description);
    // "off" is also an ordinary label.
    CHECK(accepts_value(name, "off") == setting.allows_off || strings_equal(setting.kind, "label"));
    if (strings_equal(setting.kind, "count")) {
      CHECK(accepts_number(name, setting.min, "") && !accepts_number(name, setting.min - 1, ""));
      CHECK(accepts_number(name, setting.max, "") && !accepts_number(name, setting.max + 1, ""));
    } else if (strings_equal(setting.kind, "duration")) {
      CHECK(accepts_number(name, setting.min, "ns") &&
            !accepts_number(name, setting.min - 1, "ns"));
    } else if (strings_equal(setting.kind, "percent")) {
      CHECK(accepts_number(name, setting.min, "%") &&
            !accepts_number(name, setting.min - 0.001, "%"));
    } else {
      CHECK(isnan(setting.min) && isnan(setting.max));
    }
    bounded_count += !isnan(setting.min);
  }
  CHECK(halfopen_get_setting(count, &setting) == HALFOPEN_NONE && bounded_count > count / 2);
}

TEST(enum_names_are_indexed_by_constant_and_end_with_null) {
  CHECK(strings_equal(halfopen_get_enum_name(HALFOPEN_ENUM_STATE, HALFOPEN_STATE_HALF_OPEN),
                      "half_open"));
  CHECK(
      strings_equal(halfopen_get_enum_name(HALFOPEN_ENUM_PRIORITY, HALFOPEN_PRIORITY_LOW), "low"));
  CHECK(strings_equal(halfopen_cause_name(HALFOPEN_CAUSE_ORDERED), "ordered"));
  CHECK(strings_equal(halfopen_cause_name(UINT32_MAX), "unknown"));
  for (halfopen_enum enumeration = 0; enumeration <= HALFOPEN_ENUM_VERDICT; enumeration++) {
    CHECK(halfopen_get_enum_name(enumeration, 0) &&
          !halfopen_get_enum_name(enumeration, UINT32_MAX));
  }
  CHECK(halfopen_get_enum_name(UINT32_MAX, 0) == nullptr);
}

TEST(jitter_and_defence_names_are_setting_values) {
  const char *name;
  for (uint32_t i = 0; (name = halfopen_get_enum_name(HALFOPEN_ENUM_JITTER, i)); i++) {
    CHECK(accepts_value("retry_jitter", name));
  }
  for (uint32_t i = 0; (name = halfopen_get_enum_name(HALFOPEN_ENUM_DEFENCE, i)); i++) {
    CHECK(accepts_value("only", name));
  }
}
