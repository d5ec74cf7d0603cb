package dev.halfopen;

import dev.halfopen.Structs.SnapshotStruct;
import dev.halfopen.Structs.TextStruct;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;
import java.util.stream.LongStream;

/** Reads a {@code halfopen_list}. */
final class NativeList {
  private NativeList() {}

  /** Returns the names in {@code list}, and frees it. */
  static List<String> takeNames(long list) {
    try {
      return readNames(list);
    } finally {
      NativeFunction.LIST_FREE.invoke(list);
    }
  }

  /** Returns the snapshots in {@code list} by name, and frees it. */
  static SequencedMap<String, Snapshot> takeSnapshots(long list) {
    try {
      var snapshots = new LinkedHashMap<String, Snapshot>();
      int index = 0;
      for (String name : readNames(list)) {
        snapshots.put(
            name,
            NativeFunction.LIST_GET_SNAPSHOT
                .callForStruct(SnapshotStruct.TYPE, Snapshot::decode, list, index++)
                .orElseThrow());
      }
      return Collections.unmodifiableSequencedMap(snapshots);
    } finally {
      NativeFunction.LIST_FREE.invoke(list);
    }
  }

  private static List<String> readNames(long list) {
    return LongStream.range(0, NativeFunction.LIST_GET_COUNT.invoke(list))
        .mapToObj(index ->
            NativeFunction.LIST_GET_NAME
                .callForStruct(TextStruct.TYPE, TextStruct::decode, list, index)
                .orElseThrow())
        .toList();
  }
}
