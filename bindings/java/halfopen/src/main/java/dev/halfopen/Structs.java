package dev.halfopen;

import dev.halfopen.Struct.DoubleField;
import dev.halfopen.Struct.IntField;
import dev.halfopen.Struct.LongField;
import dev.halfopen.Struct.StringField;
import dev.halfopen.Struct.StructField;
import java.lang.foreign.MemorySegment;

/**
 * The layouts of the structs in halfopen.h, with their C member names. {@code AbiTest} has the C
 * compiler check every size and offset.
 */
final class Structs {
  private Structs() {}

  interface ErrorStruct {
    Struct TYPE = Struct.createFixed("halfopen_error");
    StringField MESSAGE = TYPE.addString("message", 512);
  }

  interface TextStruct {
    Struct TYPE = Struct.createFixed("halfopen_text");
    LongField DATA = TYPE.addLong("data");
    LongField LEN = TYPE.addLong("len");

    static String decode(MemorySegment text) {
      return NativeMemory.readUtf8(DATA.get(text), LEN.get(text));
    }
  }

  interface EventStruct {
    Struct TYPE = Struct.createSized("halfopen_event");
    IntField FROM = TYPE.addInt("from");
    IntField TO = TYPE.addInt("to");
    IntField CAUSE = TYPE.addInt("cause");
    LongField SEQUENCE = TYPE.addLong("sequence");
    LongField WAIT_NS = TYPE.addLong("wait_ns");
    LongField COUNT = TYPE.addLong("count");
    LongField TOTAL = TYPE.addLong("total");
    StringField TEXT = TYPE.addString("text", 160);
  }

  interface NoticeStruct {
    Struct TYPE = Struct.createSized("halfopen_notice");
    IntField KIND = TYPE.addInt("kind");
    StructField EVENT = TYPE.addStruct("event", EventStruct.TYPE);
    IntField SOURCE = TYPE.addInt("source");
    StringField NAME = TYPE.addString("name", 256);
    StringField KEY = TYPE.addString("key", 256);
    StringField TEXT = TYPE.addString("text", 512);
    LongField TOKEN = TYPE.addLong("token");
  }

  interface SubscriberStruct {
    Struct TYPE = Struct.createSized("halfopen_subscriber");
    LongField CALLBACK = TYPE.addLong("callback");
    LongField CONTEXT = TYPE.addLong("context");
    LongField QUEUE = TYPE.addLong("queue");
    LongField TOKEN = TYPE.addLong("token");
  }

  interface SnapshotStruct {
    Struct TYPE = Struct.createSized("halfopen_snapshot");
    IntField STATE = TYPE.addInt("state");
    LongField RETRY_AFTER_NS = TYPE.addLong("retry_after_ns");
    LongField WINDOW_CALLS = TYPE.addLong("window_calls");
    LongField WINDOW_FAILURES = TYPE.addLong("window_failures");
    LongField WINDOW_SLOW = TYPE.addLong("window_slow");
    LongField WINDOW_TRAFFIC = TYPE.addLong("window_traffic");
    DoubleField FAILURE_RATE = TYPE.addDouble("failure_rate");
    DoubleField SLOW_RATE = TYPE.addDouble("slow_rate");
    LongField SUCCESSES = TYPE.addLong("successes");
    LongField FAILURES = TYPE.addLong("failures");
    LongField IGNORED = TYPE.addLong("ignored");
    LongField REJECTED_OPEN = TYPE.addLong("rejected_open");
    LongField REJECTED_PROBING = TYPE.addLong("rejected_probing");
    LongField REJECTED_RAMPING = TYPE.addLong("rejected_ramping");
    LongField REJECTED_FORCED = TYPE.addLong("rejected_forced");
    LongField TRANSITIONS = TYPE.addLong("transitions");
  }

  interface KeyedSnapshotStruct {
    Struct TYPE = Struct.createSized("halfopen_keyed_snapshot");
    IntField PARENT = TYPE.addInt("parent");
    LongField KEYS = TYPE.addLong("keys");
    LongField OPEN_KEYS = TYPE.addLong("open_keys");
    LongField EVICTIONS = TYPE.addLong("evictions");
    LongField OVERFLOW_CALLS = TYPE.addLong("overflow_calls");
    StructField ALL = TYPE.addStruct("all", SnapshotStruct.TYPE);
  }

  interface PolicySnapshotStruct {
    Struct TYPE = Struct.createSized("halfopen_policy_snapshot");
    IntField BULKHEAD_LIMIT = TYPE.addInt("bulkhead_limit");
    LongField BULKHEAD_ACTIVE = TYPE.addLong("bulkhead_active");
    LongField BULKHEAD_QUEUED = TYPE.addLong("bulkhead_queued");
    LongField IN_FLIGHT = TYPE.addLong("in_flight");
    LongField FIRST_ATTEMPTS = TYPE.addLong("first_attempts");
    LongField RETRIES = TYPE.addLong("retries");
    LongField TIMEOUTS = TYPE.addLong("timeouts");
    LongField ANSWERED = TYPE.addLong("answered");
    LongField STOPPED = TYPE.addLongArray("stopped", 8);
  }

  interface StoppedStruct {
    Struct TYPE = Struct.createSized("halfopen_stopped");
    IntField GUARD = TYPE.addInt("guard");
    IntField NEVER_SENT = TYPE.addInt("never_sent");
    IntField ATTEMPTS = TYPE.addInt("attempts");
    IntField TIMED_OUT = TYPE.addInt("timed_out");
    IntField RETRIED = TYPE.addInt("retried");
    LongField RETRY_AFTER_NS = TYPE.addLong("retry_after_ns");
    StringField TEXT = TYPE.addString("text", 128);
  }

  interface SharedStruct {
    Struct TYPE = Struct.createSized("halfopen_shared");
    IntField LANE_COUNT = TYPE.addInt("lane_count");
    LongField LANE_STRIDE = TYPE.addLong("lane_stride");
    LongField LANES = TYPE.addLong("lanes");
    LongField STATE = TYPE.addLong("state");
    LongField GATE = TYPE.addLong("gate");
    LongField CLOCK = TYPE.addLong("clock");
    LongField EVENTS = TYPE.addLong("events");
    LongField SEAL = TYPE.addLong("seal");
  }

  interface ShortcutStruct {
    Struct TYPE = Struct.createSized("halfopen_shortcut");
    IntField STATUS = TYPE.addInt("status");
    LongField STATE = TYPE.addLong("state");
    LongField GATE = TYPE.addLong("gate");
    LongField CLOCK = TYPE.addLong("clock");
    LongField HOLDS_FOR_NS = TYPE.addLong("holds_for_ns");
    IntField CHECK_CLOCK = TYPE.addInt("check_clock");
    IntField ON_ARRIVAL = TYPE.addInt("on_arrival");
    IntField ON_SUCCESS = TYPE.addInt("on_success");
  }

  interface ConditionStruct {
    Struct TYPE = Struct.createFixed("halfopen_condition");
    LongField WORD = TYPE.addLong("word");
    LongField VALUE = TYPE.addLong("value");
  }

  interface KeyedPermitStruct {
    Struct TYPE = Struct.createFixed("halfopen_keyed_permit");
    LongField WORDS = TYPE.addLongArray("words", 8);
    LongField SEAL = TYPE.addLong("seal");
  }

  interface KeyedShortcutStruct {
    Struct TYPE = Struct.createSized("halfopen_keyed_shortcut");
    IntField TIMELESS = TYPE.addInt("timeless");
    StructField CONDITIONS = TYPE.addStructArray("conditions", ConditionStruct.TYPE, 3);
    LongField HOLDS_FOR_NS = TYPE.addLong("holds_for_ns");
    LongField ON_ARRIVAL = TYPE.addLong("on_arrival");
    LongField ON_SUCCESS = TYPE.addLong("on_success");
    StructField PERMIT = TYPE.addStruct("permit", KeyedPermitStruct.TYPE);
  }

  interface MetricFamilyStruct {
    Struct TYPE = Struct.createSized("halfopen_metric_family");
    IntField KIND = TYPE.addInt("kind");
    StructField NAME = TYPE.addStruct("name", TextStruct.TYPE);
    StructField HELP = TYPE.addStruct("help", TextStruct.TYPE);
    LongField ROWS = TYPE.addLong("rows");
  }

  interface RowStruct {
    Struct TYPE = Struct.createSized("halfopen_row");
    IntField LABELS = TYPE.addInt("labels");
    StructField SUFFIX = TYPE.addStruct("suffix", TextStruct.TYPE);
    StructField LABEL_NAMES = TYPE.addStructArray("label_names", TextStruct.TYPE, 4);
    StructField LABEL_VALUES = TYPE.addStructArray("label_values", TextStruct.TYPE, 4);
    DoubleField VALUE = TYPE.addDouble("value");
  }
}
