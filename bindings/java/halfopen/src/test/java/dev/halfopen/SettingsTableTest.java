package dev.halfopen;

import static java.time.Duration.ofMillis;
import static java.util.stream.Collectors.joining;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.fail;

import dev.halfopen.PolicyBuilder.Defence;
import dev.halfopen.PolicyBuilder.Jitter;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Checks the typed builder methods against the core's settings table. */
class SettingsTableTest {
  private static final Set<String> NON_SETTING_METHODS =
      Set.of("set", "clock", "classifyResults", "classifyExceptions", "build");

  /** A builder method's expected signature, and the setting that it must store. */
  private record Setter(String name, Class<?> type, Object argument, String setting, String text) {
    String formatSignature() {
      return name + "(" + type.getSimpleName() + ")";
    }
  }

  /** Cluster settings are deployment details, which every language passes to {@code set}. */
  static Stream<Arguments> createBuilders() {
    return Stream.of(
        Arguments.of(Breaker.builder(), Set.of("breaker")),
        Arguments.of(KeyedBreaker.builder(), Set.of("breaker", "keys")),
        Arguments.of(Policy.builder(), Set.of("breaker", "keys", "policy")));
  }

  @Test
  void everyScopeHasBuilderOrIsCluster() {
    assertEquals(
        Set.of("breaker", "keys", "policy", "cluster"),
        CoreTables.listSettings().stream()
            .map(CoreTables.Setting::scope)
            .collect(Collectors.toSet()));
  }

  @ParameterizedTest(name = "{1}")
  @MethodSource("createBuilders")
  void methodsMatchSettingsOfBuilderScopes(AbstractBreakerBuilder<?> builder, Set<String> scopes) {
    List<String> actualSignatures =
        Stream.of(builder.getClass().getMethods())
            .filter(method -> method.getDeclaringClass() != Object.class && !method.isBridge())
            .filter(method -> !NON_SETTING_METHODS.contains(method.getName()))
            .map(SettingsTableTest::formatSignature)
            .sorted()
            .toList();
    assertEquals(
        listSetters(scopes).stream().map(Setter::formatSignature).sorted().toList(),
        actualSignatures);
  }

  @ParameterizedTest(name = "{1}")
  @MethodSource("createBuilders")
  void eachMethodStoresItsOwnSetting(AbstractBreakerBuilder<?> builder, Set<String> scopes)
      throws ReflectiveOperationException {
    for (Setter setter : listSetters(scopes)) {
      builder.settings.clear();
      builder.getClass().getMethod(setter.name, setter.type).invoke(builder, setter.argument);
      assertEquals(
          List.of(new AbstractBreakerBuilder.Setting(setter.setting, setter.text)),
          builder.settings);
    }
  }

  private static List<Setter> listSetters(Set<String> scopes) {
    return CoreTables.listSettings().stream()
        .filter(setting -> scopes.contains(getBuilderScope(setting)))
        .flatMap(SettingsTableTest::deriveSetters)
        .toList();
  }

  /**
   * A Rust breaker applies hung_after to a dropped future. The C ABI applies it only to policy
   * calls, so on any other Java builder it would have no effect.
   */
  private static String getBuilderScope(CoreTables.Setting setting) {
    return setting.name().equals("hung_after") ? "policy" : setting.scope();
  }

  private static Stream<Setter> deriveSetters(CoreTables.Setting row) {
    String setting = row.name();
    String name =
        Pattern.compile("_(.)")
            .matcher(setting)
            .replaceAll(match -> match.group(1).toUpperCase(Locale.ROOT));
    var durationSetter = new Setter(name, Duration.class, ofMillis(1500), setting, "1.5s");
    return switch (row.kind()) {
      case "count" -> Stream.of(new Setter(name, int.class, 7, setting, "7"));
      case "duration" -> Stream.of(durationSetter);
      case "percent" -> Stream.of(new Setter(name + "Percent", double.class, 2.5, setting, "2.5%"));
      case "factor" -> Stream.of(new Setter(name, double.class, 2.5, setting, "2.5"));
      case "flag" -> Stream.of(new Setter(name, boolean.class, false, setting, "false"));
      case "window" ->
          Stream.of(durationSetter, new Setter(name + "Calls", int.class, 7, setting, "7calls"));
      case "jitter" -> Stream.of(new Setter(name, Jitter.class, Jitter.EQUAL, setting, "equal"));
      case "defences" -> {
        Defence[] defences = {Defence.RETRY, Defence.TIMEOUT};
        yield Stream.of(new Setter(name, Defence[].class, defences, setting, "retry,timeout"));
      }
      default -> fail("no Java type for kind " + row.kind() + " of setting " + setting);
    };
  }

  private static String formatSignature(Method method) {
    return Stream.of(method.getParameterTypes())
        .map(Class::getSimpleName)
        .collect(joining(",", method.getName() + "(", ")"));
  }
}
