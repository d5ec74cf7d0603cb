package dev.halfopen;

/** Constants of halfopen.h, without the prefix {@code HALFOPEN_}. {@code AbiTest} checks each. */
final class Abi {
  static final int ABI_VERSION = 1;

  static final int OK = 0;
  static final int REJECTED_OPEN = 1;
  static final int STEP_ATTEMPT = 10;
  static final int STEP_SLEEP = 11;
  static final int STEP_QUEUE = 12;
  static final int STEP_DONE = 13;
  static final int STEP_STOPPED = 14;
  static final int NONE = 100;
  static final int ERROR_CONFIG = -4;
  static final int ERROR_NAME = -7;

  static final int IDEMPOTENT = 1;
  static final int PROTOCOL_HTTP = 0;
  static final long FOREVER = -1;

  static final int NOTICE_EVENT = 0;
  static final int NOTICE_LOADED = 1;
  static final int NOTICE_REFUSED = 2;

  static final int ORDER_RESET = 0;
  static final int ORDER_TRIP = 1;
  static final int ORDER_FORCE_OPEN = 2;
  static final int ORDER_FORCE_CLOSED = 3;

  static final long VERDICT_WITHOUT_RETRY = 8;
  static final long VERDICT_RETRIED = 16;
  static final int VERDICT_WAIT_SHIFT = 8;

  static final long VALUE_ERROR = -255;
  static final int VALUE_WORD_COUNT = 4;
  static final int VALUE_STEP_BITS = 4;

  private Abi() {}
}
