// Classification of HTTP and gRPC responses.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "fixture.hpp"

using namespace halfopen;
using namespace std::literals;

static auto create_lookup(std::map<std::string, std::string> headers) {
  return [headers = std::move(headers)](const char *name) {
    auto header = headers.find(name);
    return header == headers.end() ? nullptr : &header->second;
  };
}

TEST(classify_http_passes_each_header_to_its_rule) {
  CHECK(classify_http(404, create_lookup({})) == Verdict::success);
  CHECK(classify_http(503, create_lookup({})) == Verdict::failure);
  CHECK(classify_http(503, create_lookup({{HALFOPEN_SHED_HEADER, ""}})) == Verdict::back_off);
  auto get_header = create_lookup({{"retry-after", "60"}, {HALFOPEN_RETRIED_HEADER, "1"}});
  Stopped stopped = expect_stopped(Policy().request(), [&](Attempt &attempt) {
    attempt.verdict = classify_http(503, get_header);
  });
  CHECK(stopped.retry_after() == 60s && stopped.retried());
  CHECK(classify_http(503, get_header) == http_verdict(503, "60", nullptr, "1"));
}

TEST(classify_grpc_passes_each_metadata_value_to_its_rule) {
  CHECK(classify_grpc(4, create_lookup({})) == Verdict::timeout);
  CHECK(classify_grpc(14, create_lookup({{"grpc-retry-pushback-ms", "-1"}})) ==
        without_retry(Verdict::failure));
  auto get_metadata =
      create_lookup({{"grpc-retry-pushback-ms", "250"}, {HALFOPEN_SHED_HEADER, "1"}});
  CHECK(classify_grpc(14, get_metadata) == grpc_verdict(14, "250", "1"));
}

TEST(header_value_may_be_a_temporary_or_lack_a_nul_terminator) {
  auto get_view = [](std::string_view) { return std::optional("123"sv.substr(0, 2)); };
  auto get_copy = [](const std::string &) { return std::optional("12"s); };
  Verdict expected = http_verdict(429, "12", "12", "12");
  CHECK(classify_http(429, get_view) == expected && classify_http(429, get_copy) == expected);
}
