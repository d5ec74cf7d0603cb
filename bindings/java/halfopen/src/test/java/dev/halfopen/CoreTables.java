package dev.halfopen;

import dev.halfopen.Struct.DoubleField;
import dev.halfopen.Struct.IntField;
import dev.halfopen.Struct.LongField;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.LongStream;

/** Reads the core's settings table and enum names, which only tests need. */
final class CoreTables {
  record Setting(String name, String scope, String kind) {}

  interface SettingStruct {
    Struct TYPE = Struct.createSized("halfopen_setting");
    IntField ALLOWS_OFF = TYPE.addInt("allows_off");
    LongField NAME = TYPE.addLong("name");
    LongField SCOPE = TYPE.addLong("scope");
    LongField KIND = TYPE.addLong("kind");
    LongField RANGE = TYPE.addLong("range");
    LongField DEFAULT_VALUE = TYPE.addLong("default_value");
    LongField DESCRIPTION = TYPE.addLong("description");
    DoubleField MIN = TYPE.addDouble("min");
    DoubleField MAX = TYPE.addDouble("max");
  }

  private CoreTables() {}

  static List<Setting> listSettings() {
    MemorySegment function = NativeLibrary.findFunction("halfopen_get_setting");
    var settings = new ArrayList<Setting>();
    try (var scratch = Scratch.open()) {
      MemorySegment setting = SettingStruct.TYPE.allocate(scratch);
      while ((int) NativeLibrary.invoke(function, settings.size(), setting.address()) == Abi.OK) {
        settings.add(
            new Setting(
                NativeMemory.readCString(SettingStruct.NAME.get(setting)),
                NativeMemory.readCString(SettingStruct.SCOPE.get(setting)),
                NativeMemory.readCString(SettingStruct.KIND.get(setting))));
      }
    }
    return settings;
  }

  /** Returns the upper-case names of a {@code halfopen_enum}'s constants, indexed by value. */
  static List<String> listEnumNames(long enumeration) {
    MemorySegment function = NativeLibrary.findFunction("halfopen_get_enum_name");
    return LongStream.iterate(0, value -> value + 1)
        .map(value -> NativeLibrary.invoke(function, enumeration, value))
        .takeWhile(name -> name != 0)
        .mapToObj(name -> NativeMemory.readCString(name).toUpperCase(Locale.ROOT))
        .toList();
  }
}
