/**
 * A wait-free circuit breaker. Start from {@link dev.halfopen.Breaker} or {@link
 * dev.halfopen.Policy}.
 */
module dev.halfopen {
  // Only PolicyHttpClient uses this module.
  requires static transitive java.net.http;

  exports dev.halfopen;
}
