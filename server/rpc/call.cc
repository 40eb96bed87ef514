#include "server/rpc/call.h"

#include "proto/wire/transport.h"
#include "text/text.h"

namespace ksdmon::server {
namespace {

grpc::StatusCode status_code(Cause cause) {
  switch (cause) {
    case Cause::invalid_input:
      return grpc::INVALID_ARGUMENT;
    case Cause::unknown_run:
      return grpc::NOT_FOUND;
    case Cause::conflicting_spec:
      return grpc::ALREADY_EXISTS;
    case Cause::gap:
      return grpc::OUT_OF_RANGE;
    case Cause::displaced:
      return grpc::ABORTED;
    case Cause::wrong_incarnation:
      return grpc::FAILED_PRECONDITION;
    case Cause::limit:
    case Cause::disk:
      return grpc::RESOURCE_EXHAUSTED;
    case Cause::damaged_store:
      return grpc::DATA_LOSS;
    case Cause::unauthenticated:
      return grpc::UNAUTHENTICATED;
    case Cause::read_only:
    case Cause::other_account:
      return grpc::PERMISSION_DENIED;
    case Cause::busy:
    case Cause::shutting_down:
      return grpc::UNAVAILABLE;
    case Cause::internal:
      break;
  }
  return grpc::INTERNAL;
}

}  // namespace

Right Call::authorize(const Access& access, Right needed) const {
  const auto& headers = context_->client_metadata();
  const auto header = headers.find(wire::authorization_header);
  const bool sent = header != headers.end();
  const Right right =
      access.right_of(sent ? bearer_token({header->second.data(), header->second.size()}) : "");
  if (right == Right::none) {
    throw Refusal(Cause::unauthenticated, sent ? "the server does not know this token"
                                               : "the server needs a token, and none was sent");
  }
  if (right < needed) {
    throw Refusal(Cause::read_only, "this token is read-only: it cannot send, stop or delete");
  }
  return right;
}

std::unique_ptr<Loan> Call::borrow(Rank rank, const google::protobuf::Message& request) const {
  constexpr std::uint64_t bytes_of_a_call = 32 << 10;  // In gRPC's own structures.
  auto loan = std::make_unique<Loan>(engine_->services().reader_memory, rank);
  loan->resize(bytes_of_a_call + request.SpaceUsedLong(), "the request");
  loan->set_cut_off([context = context_] { context->TryCancel(); });
  return loan;
}

grpc::Status Call::refuse(const Refusal& refusal) const {
  // Clients drop a status whose percent-encoded message passes 8 KB.
  const Refusal brief(refusal.cause(), printable(refusal.what(), 2000));
  engine_->telemetry().refused(brief, name_, context_->peer());
  context_->AddTrailingMetadata(wire::cause_trailer, std::string(brief.cause_name()));
  return {status_code(brief.cause()), brief.what()};
}

}  // namespace ksdmon::server
