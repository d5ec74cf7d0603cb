package dev.halfopen;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;

/** Loads the shared library on first use, checks its ABI version, and links its functions. */
@SuppressWarnings("restricted")
final class NativeLibrary {
  private static final SymbolLookup SYMBOLS = loadLibrary();

  /**
   * The signature of every {@link NativeFunction}: six 64-bit integers in, and one out. Each 64-bit
   * calling convention passes integers and pointers alike, and the callee ignores extra arguments.
   * One shared downcall avoids linking dozens, at several milliseconds each.
   */
  private static final MethodHandle GENERIC_DOWNCALL =
      Linker.nativeLinker()
          .downcallHandle(
              FunctionDescriptor.of(
                  JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG));

  static final int MAX_ARGUMENT_COUNT = 6;

  static {
    int version = (int) invoke(findFunction("halfopen_abi_version"));
    if (version != Abi.ABI_VERSION) {
      throw new UnsatisfiedLinkError(
          "the halfopen native library has ABI version %d, but this jar requires %d"
              .formatted(version, Abi.ABI_VERSION));
    }
  }

  private NativeLibrary() {}

  static MemorySegment findFunction(String symbol) {
    Optional<MemorySegment> function = SYMBOLS.find(symbol);
    if (function.isEmpty()) {
      throw new UnsatisfiedLinkError("the halfopen native library has no function " + symbol);
    }
    return function.get();
  }

  /** Links one function with its exact signature. */
  static MethodHandle linkFunction(
      String symbol, FunctionDescriptor descriptor, Linker.Option... options) {
    return Linker.nativeLinker().downcallHandle(findFunction(symbol), descriptor, options);
  }

  /** Calls a function, which may block. Only the bits of its return type are defined. */
  static long invoke(MemorySegment function, long... arguments) {
    long[] padded = Arrays.copyOf(arguments, MAX_ARGUMENT_COUNT);
    try {
      return (long)
          GENERIC_DOWNCALL.invokeExact(
              function, padded[0], padded[1], padded[2], padded[3], padded[4], padded[5]);
    } catch (Throwable thrown) {
      throw Exceptions.rethrow(thrown);
    }
  }

  private static SymbolLookup loadLibrary() {
    String libraryPath = System.getProperty("halfopen.library");
    if (libraryPath == null) {
      loadBundledLibrary();
    } else {
      System.load(Path.of(libraryPath).toAbsolutePath().toString());
    }
    return SymbolLookup.loaderLookup();
  }

  private static void loadBundledLibrary() {
    String platform = getPlatformName();
    String fileName = System.mapLibraryName("halfopen");
    String directory = System.getProperty("halfopen.tmpdir", System.getProperty("java.io.tmpdir"));
    InputStream resource = NativeLibrary.class.getResourceAsStream(platform + "/" + fileName);
    if (resource == null) {
      throw new UnsatisfiedLinkError(
          ("this halfopen jar has no native library for %s: build %s for that platform,"
                  + " and pass -Dhalfopen.library=FILE")
              .formatted(platform, fileName));
    }
    try (resource) {
      extractAndLoad(resource, Path.of(directory));
    } catch (IOException | UnsatisfiedLinkError cause) {
      var error =
          new UnsatisfiedLinkError(
              ("cannot load the halfopen native library for %s from %s: %s. If that directory is"
                      + " read-only or mounted noexec, pass -Dhalfopen.tmpdir=DIRECTORY")
                  .formatted(platform, directory, cause));
      error.initCause(cause);
      throw error;
    }
  }

  /** Uses a private file with a unique name, which no other user or class loader can replace. */
  private static void extractAndLoad(InputStream resource, Path directory) throws IOException {
    Path file = Files.createTempFile(directory, "halfopen", ".so").toAbsolutePath();
    try {
      try (OutputStream output = Files.newOutputStream(file)) {
        resource.transferTo(output);
      }
      System.load(file.toString());
    } finally {
      Files.deleteIfExists(file);
    }
  }

  /** Returns a name such as linux-x86_64 or macosx-aarch64. */
  private static String getPlatformName() {
    String system = System.getProperty("os.name").toLowerCase(Locale.ROOT).replace(" ", "");
    return system + "-" + System.getProperty("os.arch").replace("amd64", "x86_64");
  }
}
