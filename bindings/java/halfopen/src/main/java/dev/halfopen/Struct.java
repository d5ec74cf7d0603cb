package dev.halfopen;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * The layout of a C struct on a 64-bit platform. Each {@code add} method appends a member at its
 * natural alignment and returns its accessor. Accessors are records, which the JIT treats as
 * constants.
 */
final class Struct {
  record Member(String name, long offset, long byteSize) {}

  record IntField(long offset) {
    int get(MemorySegment struct) {
      return struct.get(JAVA_INT, offset);
    }

    boolean isNonZero(MemorySegment struct) {
      return get(struct) != 0;
    }
  }

  /** A 64-bit integer or a pointer. */
  record LongField(long offset) {
    long get(MemorySegment struct) {
      return struct.get(JAVA_LONG, offset);
    }

    /** Reads unsigned nanoseconds, saturating at {@link Long#MAX_VALUE}. */
    Duration getDuration(MemorySegment struct) {
      long nanos = get(struct);
      return Duration.ofNanos(nanos < 0 ? Long.MAX_VALUE : nanos);
    }

    void set(MemorySegment struct, long value) {
      struct.set(JAVA_LONG, offset, value);
    }
  }

  record DoubleField(long offset) {
    double get(MemorySegment struct) {
      return struct.get(JAVA_DOUBLE, offset);
    }
  }

  /** A character array that holds a NUL-terminated string. */
  record StringField(long offset) {
    String get(MemorySegment struct) {
      return struct.getString(offset);
    }
  }

  /** A nested struct, or an array of them. */
  record StructField(long offset, long elementSize) {
    MemorySegment get(MemorySegment struct) {
      return getElement(struct, 0);
    }

    MemorySegment getElement(MemorySegment struct, int index) {
      return struct.asSlice(offset + index * elementSize, elementSize);
    }
  }

  final String name;
  final List<Member> members = new ArrayList<>();
  private final boolean hasSizeMember;
  private long endOffset;
  private long alignment = 1;

  private Struct(String name, boolean hasSizeMember) {
    this.name = name;
    this.hasSizeMember = hasSizeMember;
  }

  static Struct createFixed(String name) {
    return new Struct(name, false);
  }

  /** Creates a struct whose first member is its {@code size}, which {@link #allocate} sets. */
  static Struct createSized(String name) {
    var struct = new Struct(name, true);
    struct.addInt("size");
    return struct;
  }

  IntField addInt(String name) {
    return new IntField(addMember(name, Integer.BYTES, Integer.BYTES));
  }

  LongField addLong(String name) {
    return addLongArray(name, 1);
  }

  /** Returns the accessor of the first element. */
  LongField addLongArray(String name, int length) {
    return new LongField(addMember(name, (long) length * Long.BYTES, Long.BYTES));
  }

  DoubleField addDouble(String name) {
    return new DoubleField(addMember(name, Double.BYTES, Double.BYTES));
  }

  StringField addString(String name, int capacity) {
    return new StringField(addMember(name, capacity, 1));
  }

  StructField addStruct(String name, Struct type) {
    return addStructArray(name, type, 1);
  }

  StructField addStructArray(String name, Struct type, int length) {
    long elementSize = type.getByteSize();
    return new StructField(addMember(name, length * elementSize, type.alignment), elementSize);
  }

  long getByteSize() {
    return alignUp(endOffset, alignment);
  }

  /** Allocates a zeroed instance. */
  MemorySegment allocate(Scratch scratch) {
    MemorySegment struct = scratch.allocate(getByteSize(), alignment);
    if (hasSizeMember) {
      struct.set(JAVA_INT, 0, (int) struct.byteSize());
    }
    return struct;
  }

  private long addMember(String name, long byteSize, long memberAlignment) {
    long offset = alignUp(endOffset, memberAlignment);
    members.add(new Member(name, offset, byteSize));
    endOffset = offset + byteSize;
    alignment = Math.max(alignment, memberAlignment);
    return offset;
  }

  private static long alignUp(long offset, long alignment) {
    return (offset + alignment - 1) & -alignment;
  }
}
