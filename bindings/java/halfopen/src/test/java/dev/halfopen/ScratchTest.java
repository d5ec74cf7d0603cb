package dev.halfopen;

import static dev.halfopen.Fixtures.chooseCount;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ScratchTest {
  private static final int[] SEGMENT_SIZES = {0, 1, 7, 1000, 1000, 1000, 5000, 0, 8};

  /** The depth exceeds the probe count, and the total size exceeds a pooled buffer. */
  private static void allocateNested(int depth) {
    try (var scratch = Scratch.open()) {
      var segments = new ArrayList<MemorySegment>();
      for (int size : SEGMENT_SIZES) {
        MemorySegment segment = scratch.allocate(size, Long.BYTES);
        assertNotEquals(0, segment.address());
        assertEquals(0, segment.address() % Long.BYTES);
        assertArrayEquals(new byte[size], segment.toArray(JAVA_BYTE));
        segments.add(segment);
      }
      byte marker = (byte) ThreadLocalRandom.current().nextInt(1, 128);
      segments.forEach(segment -> segment.fill(marker));
      if (depth > 0) {
        allocateNested(depth - 1);
      }
      for (MemorySegment segment : segments) {
        var expected = new byte[(int) segment.byteSize()];
        Arrays.fill(expected, marker);
        assertArrayEquals(expected, segment.toArray(JAVA_BYTE));
      }
    }
  }

  @Test
  void nestedAndConcurrentInstancesGetZeroedAlignedExclusiveMemory() throws Exception {
    Callable<Object> task = Executors.callable(() -> allocateNested(5));
    try (var executor = Executors.newVirtualThreadPerTaskExecutor()) {
      for (Future<Object> result :
          executor.invokeAll(Collections.nCopies(chooseCount(500, 100_000), task))) {
        result.get();
      }
    }
  }

  @Test
  void segmentsOfOneInstanceDoNotOverlap() {
    try (var scratch = Scratch.open()) {
      List<MemorySegment> segments =
          IntStream.of(SEGMENT_SIZES).mapToObj(scratch::allocate).toList();
      for (int index = 1; index < segments.size(); index++) {
        for (MemorySegment earlier : segments.subList(0, index)) {
          assertEquals(
              Optional.empty(),
              segments
                  .get(index)
                  .asOverlappingSlice(earlier)
                  .filter(overlap -> overlap.byteSize() > 0));
        }
      }
    }
  }
}
