#include "core/monitor.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <cmath>
#include <utility>

#include "core/monitor/state.h"
#include "core/verdict/criteria.h"
#include "core/verdict/faults.h"
#include "core/verdict/stop_policy.h"
#include "core/verdict/stopping_rule.h"

namespace ksdmon::core {
namespace {

// The draws, over all chains, at which the history gets its next point.
std::uint64_t next_history_point(const std::vector<HistoryPoint>& history) {
  const std::uint64_t last = history.empty() ? 0 : history.back().draws;
  return last + std::max<std::uint64_t>(1, last / 20);
}

}  // namespace

const std::vector<std::string_view> warning_codes = [] {
  std::vector<std::string_view> codes = fault_codes();
  codes.insert(codes.end(),
               {"missing_chains", "divergences", "not_dissipative", "later_draws_misfit"});
  return codes;
}();

Monitor::State::State(RunSpec spec, const DrawSource& source, ThreadPool& pool, Judging judging)
    : spec_(std::move(spec)),
      source_(source),
      pool_(pool),
      judging_(judging),
      live_warnings_(spec_, source),
      progress_{.next_look = spec_.settings.scale == Scale::none ? look_after(0) : first_look,
                .reported = Lengths(spec_.chains),
                .report = empty_report(spec_)} {}

bool Monitor::State::is_judging() const {
  return judging_ == Judging::at_each_look && spec_.settings.scale != Scale::none &&
         report().verdict == Verdict::running;
}

bool Monitor::State::is_looking() const {
  return is_judging() || (judging_ == Judging::at_each_look && spec_.settings.max_ksd &&
                          limits_apply(spec_.settings, report()));
}

bool Monitor::State::look_is_due(const Lengths& lengths) const {
  const bool capped = spec_.settings.max_draws && limits_apply(spec_.settings, report()) &&
                      progress_.next_look > *spec_.settings.max_draws;
  return is_looking() && !capped && progress_.next_look <= shortest_of(lengths);
}

// Looks come first and in order, each in its own epoch, so that a verdict does not depend on how
// the draws arrived. Then the sums catch up with the rest.
bool Monitor::State::advance() {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point deadline = Clock::now() + std::chrono::milliseconds(20);
  const Lengths lengths = source_.lengths();
  const auto decision = [this] { return std::pair(report().verdict, report().stop_cause); };
  const auto before = decision();

  const EpochSums* sums = nullptr;
  bool pending = total_of(lengths) > 0;
  while (pending) {
    const bool looking = look_is_due(lengths);
    const Lengths goal = looking ? Lengths(spec_.chains, progress_.next_look) : lengths;
    EpochSums& current = sums_for(goal);
    sums = &current;
    if (!current.covers(goal)) {
      extend(current, goal);
    } else if (looking) {
      look(current, shortest_of(lengths));
    } else {
      pending = false;
      if (judging_ == Judging::whole && current.epoch().kind == Epoch::Kind::framed &&
          !report().last_look) {
        judge_at(current, {.lengths = lengths, .thorough = true, .is_only_look = true});
      }
    }
    enforce_max_draws(lengths);
    record_history(current);
    // A look that is ready may bring a stop, so it is not put off to the next slice.
    const bool look_is_next =
        looking && progress_.next_look == goal.front() && current.covers(goal);
    if (decision() != before || (Clock::now() > deadline && !look_is_next)) {
      break;
    }
  }
  if (sums != nullptr && sums->covers(progress_.reported)) {
    publish(*sums);
  }
  // A stop does not wait for the warnings: the next slice brings them.
  if (!pending || decision() == before) {
    publish_warnings(sums, lengths);
  }
  progress_.report.backlog = total_of(lengths) - report().draws;
  if (!report().exact &&
      (!is_looking() || is_sketched(spec_, progress_.next_look * spec_.chains))) {
    progress_.exact.reset();
  }
  return pending;
}

EpochSums& Monitor::State::sums_for(const Lengths& lengths) {
  const Epoch epoch = Epoch::of(spec_, lengths);
  std::unique_ptr<EpochSums>& sums = epoch.sketch ? progress_.sketch : progress_.exact;
  if (!sums || sums->epoch() != epoch) {
    sums.reset();  // First, so that the two never take memory together.
    sums = std::make_unique<EpochSums>(spec_, epoch, epoch.estimate_frame(spec_, source_));
  }
  return *sums;
}

void Monitor::State::extend(EpochSums& sums, const Lengths& lengths) {
  const std::uint64_t have = sums.totals().draws;
  sums.extend(source_, lengths, std::max(next_history_point(history()), have + 1) - have, pool_);
}

void Monitor::State::judge_at(const EpochSums& sums, const Question& question) {
  Judgement judgement = judge(spec_, source_, sums, question);
  if (judgement.is_brief) {
    judgement.outcome.max_r_hat = report().max_r_hat;
    judgement.outcome.worst_parameters = report().worst_parameters;
  }
  adopt(judgement.outcome);
  progress_.look_warnings = std::move(judgement.warnings);
  if (judgement.typical_diagonal) {
    progress_.typical_diagonal = judgement.typical_diagonal;
  }
  stop_on_verdict(spec_.settings, progress_.report);
}

void Monitor::State::look(const EpochSums& sums, std::uint64_t shortest) {
  const Settings& settings = spec_.settings;
  const std::uint64_t n = progress_.next_look;
  Outcome& outcome = progress_.report;
  if (is_judging()) {
    const bool thorough = n % (4 * look_spacing(n)) == 0;
    const bool next_is_due =
        look_after(n) <= std::min(shortest, settings.max_draws.value_or(shortest));
    // However far the looks lag, each doubling has a full one, and a known fault stays the reason.
    const bool is_full = (n > first_look && std::has_single_bit(n)) ||
                         !progress_.look_warnings.empty() || settings.max_ksd;
    judge_at(sums, {.lengths = Lengths(spec_.chains, n),
                    .thorough = thorough,
                    .is_passing = next_is_due && !is_full});
  }
  if (settings.max_ksd && limits_apply(settings, outcome) && n >= settings.min_draws) {
    if (const std::optional<double> ksd = sums.ksd_of_first(n); ksd && *ksd <= *settings.max_ksd) {
      stop_at(
          outcome, n, StopCause::max_ksd,
          fmt::format("the KSD fell to {:.4g}, within `max_ksd = {}`", *ksd, *settings.max_ksd));
    }
  }
  progress_.next_look = look_after(n);
}

void Monitor::State::enforce_max_draws(const Lengths& lengths) {
  const std::optional<std::uint64_t>& most = spec_.settings.max_draws;
  if (judging_ == Judging::at_each_look && most && limits_apply(spec_.settings, report()) &&
      shortest_of(lengths) >= *most && !look_is_due(lengths)) {
    stop_at(progress_.report, *most, StopCause::max_draws,
            fmt::format("every chain reached `max_draws = {}`", *most));
  }
}

std::optional<double> Monitor::State::independent_ksd(const EpochSums& sums) const {
  const DrawSums& totals = sums.totals();
  if (!totals.has_weight()) {
    return std::nullopt;
  }
  return std::sqrt(progress_.typical_diagonal.value_or(totals.diagonal / totals.weight) /
                   totals.effective_draws());
}

void Monitor::State::record_history(const EpochSums& sums) {
  // Steps are cut to whole tiles, so they may end a little short of the mark.
  const std::uint64_t draws = sums.totals().draws;
  const std::uint64_t last = history().empty() ? 0 : history().back().draws;
  if (2 * draws <= last + next_history_point(history())) {
    return;
  }
  if (const std::optional<double> ksd = sums.ksd()) {
    progress_.history.push_back(
        {draws, *ksd, *independent_ksd(sums), report().stein_ess, report().mixing_ess});
  }
}

void Monitor::State::publish(const EpochSums& sums) {
  Report& report = progress_.report;
  progress_.reported = sums.counts();
  report.draws = sums.totals().draws;
  report.ksd = sums.ksd();
  report.independent_ksd = independent_ksd(sums);
  report.exact = !sums.epoch().sketch;
  for (std::size_t chain = 0; chain < spec_.chains; ++chain) {
    const DrawSums& totals = sums.chain_totals(chain);
    report.chains[chain] = {totals.draws, totals.divergent, sums.chain_ksd(chain)};
  }
  if (report.verdict == Verdict::running && !report.last_look) {
    static_cast<Outcome&>(report) = unjudged_outcome(spec_, sums.counts());
  }
}

void Monitor::State::publish_warnings(const EpochSums* sums, const Lengths& lengths) {
  // What is found far behind the chains is soon out of date, so it is sought only now and then.
  const std::uint64_t counted = report().draws;
  const bool is_behind = total_of(lengths) - counted > counted / 32 && counted < 4 * inspected_at_;
  inspected_at_ = is_behind ? inspected_at_ : std::max(inspected_at_, counted);
  if (!is_behind && sums != nullptr && sums->counts() == progress_.reported &&
      judging_ == Judging::at_each_look) {
    progress_.later_draws.watch(spec_, source_, *sums, shortest_of(lengths), report());
  }
  std::vector<Notice> warnings =
      live_warnings_.about(progress_.reported, report(), progress_.look_warnings, is_behind);
  if (const std::optional<Notice> later = progress_.later_draws.warning(report())) {
    warnings.insert(warnings.begin(), *later);
  }
  progress_.report.warnings = std::move(warnings);
}

void Monitor::State::adopt(const Outcome& outcome) {
  static_cast<Outcome&>(progress_.report) = outcome;
}

Monitor::Monitor(RunSpec spec, const DrawSource& draws, ThreadPool& pool, Judging judging)
    : state_(std::make_unique<State>(std::move(spec), draws, pool, judging)) {}

Monitor::~Monitor() = default;

bool Monitor::advance() { return state_->advance(); }

void Monitor::catch_up() {
  while (advance()) {
  }
}

const Report& Monitor::report() const { return state_->report(); }
const std::vector<HistoryPoint>& Monitor::history() const { return state_->history(); }
void Monitor::adopt(const Outcome& outcome) { state_->adopt(outcome); }
Checkpoint Monitor::checkpoint() const { return state_->checkpoint(); }
bool Monitor::restore(std::string_view checkpoint) { return state_->restore(checkpoint); }

Report empty_report(const RunSpec& spec) {
  Report report;
  static_cast<Outcome&>(report) = unjudged_outcome(spec, std::vector<std::uint64_t>(spec.chains));
  report.run = spec.name;
  report.target_ess = spec.settings.target_ess;
  report.target_mixing_ess = target_mixing_ess(spec.settings);
  report.chains.resize(spec.chains);
  return report;
}

Outcome stopped_on_request(Outcome outcome, std::uint64_t shortest_chain, std::string_view note) {
  stop_at(outcome, shortest_chain, StopCause::request,
          note.empty() ? "stopped on request" : fmt::format("stopped on request: {}", note));
  return outcome;
}

}  // namespace ksdmon::core
