package dev.halfopen;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Checks the binding's structs, functions, constants and enums against halfopen.h and the core. */
class AbiTest {
  private static final Path HEADER = Path.of("../../../include/halfopen.h");

  /** The header without its comments. */
  private final String declarations;

  AbiTest() throws IOException {
    declarations = Files.readString(HEADER).replaceAll("(?s)/\\*.*?\\*/", "");
  }

  @Test
  void structLayoutsMatchHeader(@TempDir Path directory) throws Exception {
    var conditions = new ArrayList<String>();
    var holders = new ArrayList<>(List.of(Structs.class.getDeclaredClasses()));
    assertFalse(holders.isEmpty());
    holders.add(CoreTables.SettingStruct.class);
    for (Class<?> holder : holders) {
      var type = (Struct) holder.getField("TYPE").get(null);
      conditions.add("sizeof(%s) == %d".formatted(type.name, type.getByteSize()));
      for (var member : type.members) {
        conditions.add(
            "offsetof(%s, %s) == %d".formatted(type.name, member.name(), member.offset()));
        conditions.add(
            "sizeof((%s *)0)->%s == %d".formatted(type.name, member.name(), member.byteSize()));
      }
    }
    conditions.add("sizeof(halfopen_permit) == " + Abi.VALUE_WORD_COUNT * Long.BYTES);
    assertCompiles(directory, conditions);
  }

  @Test
  void constantsMatchHeader(@TempDir Path directory) throws Exception {
    var conditions = new ArrayList<String>();
    for (Field constant : Abi.class.getDeclaredFields()) {
      conditions.add(
          "(int64_t)HALFOPEN_%s == %d".formatted(constant.getName(), constant.getLong(null)));
    }
    assertCompiles(directory, conditions);
    assertEquals('"' + Verdict.SHED_HEADER + '"', findDefinition("SHED_HEADER"));
    assertEquals('"' + Verdict.RETRIED_HEADER + '"', findDefinition("RETRIED_HEADER"));
  }

  @Test
  void functionsMatchHeaderAndFitGenericDowncall() {
    for (NativeFunction function : NativeFunction.values()) {
      var prototype =
          Pattern.compile("(?m)^(.*)\\b" + function.symbol + "\\(([^)]*)\\);")
              .matcher(declarations);
      assertTrue(prototype.find(), "the header does not declare " + function.symbol);
      String parameterList = prototype.group(2);
      List<String> parameters =
          parameterList.equals("void") ? List.of() : List.of(parameterList.split(","));
      assertEquals(parameters.size(), function.parameterCount, function.symbol);
      assertTrue(parameters.size() <= NativeLibrary.MAX_ARGUMENT_COUNT, function.symbol);
      Stream.concat(parameters.stream(), Stream.of(prototype.group(1)))
          .filter(declaration -> !declaration.contains("*"))
          .forEach(declaration ->
              assertFalse(
                  declaration.matches("(?s).*\\b(struct|float|double)\\b.*"),
                  function.symbol + " passes a non-integer by value: " + declaration));
    }
  }

  @Test
  void enumsMatchCoreNamesAndValues() throws ReflectiveOperationException {
    assertMatchesCore("STATE", List.of(State.values()));
    assertMatchesCore("REASON", List.of(Reason.values()));
    assertMatchesCore("GUARD", List.of(Guard.values()));
    assertMatchesCore("OUTCOME", List.of(Outcome.values()));
    assertMatchesCore("SOURCE", List.of(Notice.Source.values()));
    assertMatchesCore("JITTER", List.of(PolicyBuilder.Jitter.values()));
    assertMatchesCore("DEFENCE", List.of(PolicyBuilder.Defence.values()));

    List<Event.Cause> causes = List.of(Event.Cause.values());
    assertEquals(Event.Cause.OTHER, causes.getLast());
    assertMatchesCore("CAUSE", causes.subList(0, causes.size() - 1));

    var priorities = new Priority[Priority.values().length];
    Stream.of(Priority.values()).forEach(priority -> priorities[priority.code] = priority);
    assertMatchesCore("PRIORITY", List.of(priorities));

    var verdictsByCode = new TreeMap<Long, Verdict>();
    for (Field field : Verdict.class.getFields()) {
      if (field.get(null) instanceof Verdict verdict) {
        assertEquals(field.getName(), verdict.toString());
        verdictsByCode.put(verdict.bits, verdict);
      }
    }
    assertMatchesCore("VERDICT", List.copyOf(verdictsByCode.values()));
  }

  @Test
  void metricKindsMatchHeader() {
    var definitions = Pattern.compile("#define HALFOPEN_METRIC_(.*)").matcher(declarations);
    assertEquals(
        definitions.results().map(match -> match.group(1)).toList(),
        Stream.of(MetricFamily.Kind.values()).map(kind -> kind + " " + kind.ordinal()).toList());
  }

  /** {@code constants} must be indexed by their value in the C ABI. */
  private void assertMatchesCore(String enumName, List<?> constants) {
    assertEquals(
        CoreTables.listEnumNames(Long.parseLong(findDefinition("ENUM_" + enumName))),
        constants.stream().map(Object::toString).toList());
  }

  private String findDefinition(String name) {
    var definition = Pattern.compile("#define HALFOPEN_" + name + " (.*)").matcher(declarations);
    assertTrue(definition.find(), "the header does not define HALFOPEN_" + name);
    return definition.group(1);
  }

  /** Has the C compiler evaluate each condition in a static assertion. */
  private static void assertCompiles(Path directory, List<String> conditions) throws Exception {
    Path source =
        Files.write(
            directory.resolve("assertions.c"),
            conditions.stream().map("_Static_assert(%1$s, \"%1$s\");"::formatted).toList());
    Process compiler =
        new ProcessBuilder("cc", "-fsyntax-only", "-include", HEADER.toString(), source.toString())
            .redirectErrorStream(true)
            .start();
    String diagnostics = new String(compiler.getInputStream().readAllBytes(), UTF_8);
    assertEquals(0, compiler.waitFor(), diagnostics);
  }
}
