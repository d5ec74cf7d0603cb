package dev.halfopen;

import static dev.halfopen.Fixtures.waitUntil;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotSame;

import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.FutureTask;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

class NativeLibraryTest {
  @TempDir Path directory;

  static final class Program {
    public static void main(String[] args) {
      Breaker.builder().build().run(() -> {});
    }
  }

  private ChildJvm.Result runProgram(String... options) throws Exception {
    return ChildJvm.run(Program.class, options);
  }

  @Test
  void unusableTempDirectoryErrorNamesPropertyAndExtractionLeavesNoFile() throws Exception {
    String missingTempDirectory = "-Djava.io.tmpdir=" + directory.resolve("missing");
    runProgram(missingTempDirectory)
        .assertFailureMentions("UnsatisfiedLinkError", "missing", "-Dhalfopen.tmpdir=");
    runProgram(missingTempDirectory, "-Dhalfopen.tmpdir=" + directory).assertSuccess();
    assertArrayEquals(new String[0], directory.toFile().list());
  }

  @Test
  void unsupportedPlatformErrorNamesPropertyAndExternalLibraryNeedsNoTempDirectory()
      throws Exception {
    runProgram("-Dos.name=Plan 9")
        .assertFailureMentions("no native library for plan9-", "-Dhalfopen.library=");
    Path library;
    try (var files = Files.walk(Path.of("target/classes"))) {
      library =
          files
              .filter(file -> file.endsWith(System.mapLibraryName("halfopen")))
              .findAny()
              .orElseThrow();
    }
    String missingTempDirectory = "-Dhalfopen.tmpdir=" + directory.resolve("missing");
    runProgram("-Dos.name=Plan 9", missingTempDirectory, "-Dhalfopen.library=" + library)
        .assertSuccess();
  }

  @Test
  void rejectsLibraryWithOtherAbiVersion() throws Exception {
    runProgram("-Dhalfopen.library=" + compileVersionOnlyLibrary(999))
        .assertFailureMentions("has ABI version 999");
  }

  @Test
  void rejectsLibraryWithMissingFunction() throws Exception {
    runProgram("-Dhalfopen.library=" + compileVersionOnlyLibrary(Abi.ABI_VERSION))
        .assertFailureMentions("UnsatisfiedLinkError", "has no function halfopen_");
  }

  private Path compileVersionOnlyLibrary(int abiVersion) throws Exception {
    Path source = directory.resolve("stub.c");
    Path library = directory.resolve("stub.so");
    Files.writeString(source, "int halfopen_abi_version(void) { return " + abiVersion + "; }");
    var compiler = new ProcessBuilder("cc", "-shared", "-fPIC", "" + source, "-o", "" + library);
    assertEquals(0, compiler.start().waitFor());
    return library;
  }

  @Test
  @Timeout(60)
  void secondClassLoaderLoadsOwnCopyAndCanBeUnloaded() throws Exception {
    Program.main(null);
    WeakReference<ClassLoader> loader = callInNewClassLoader();
    waitUntil(() -> {
      System.gc();
      return loader.refersTo(null);
    });
  }

  /** Calls from a thread that then exits, which runs the library's thread-local destructors. */
  private static WeakReference<ClassLoader> callInNewClassLoader() throws Exception {
    URL[] classes = {Breaker.class.getProtectionDomain().getCodeSource().getLocation()};
    try (var loader = new URLClassLoader(classes, ClassLoader.getPlatformClassLoader())) {
      Class<?> isolatedPolicyClass = loader.loadClass(Policy.class.getName());
      assertNotSame(Policy.class, isolatedPolicyClass);
      Object builder = isolatedPolicyClass.getMethod("builder").invoke(null);
      Object policy = builder.getClass().getMethod("build").invoke(builder);
      Supplier<String> operation = () -> "paid";
      var call =
          new FutureTask<>(
              () -> isolatedPolicyClass.getMethod("get", Supplier.class).invoke(policy, operation));
      new Thread(call).start();
      assertEquals("paid", call.get());
      return new WeakReference<>(loader);
    }
  }
}
