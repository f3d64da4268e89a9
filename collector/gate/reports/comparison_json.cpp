#include "collector/base/json_writer.h"
#include "collector/gate/reports/comparison_report.h"
#include "collector/gate/reports/figures.h"

namespace prof::gate {
namespace {

void write_interval(JsonWriter& json, const char* key, const std::optional<Interval>& change) {
  if (!change) {
    json.key(key).null();
    return;
  }
  json.key(key).begin_object();
  json.field("estimate", change->estimate).field("low", change->low).field("high", change->high).end_object();
}

// "base_seconds", "new_bytes" and the like.
void write_sides(JsonWriter& json, Unit unit, BySide<double> amounts) {
  for (const size_t side : kSides)
    json.field(fmt::format("{}_{}", kSideNames[side], json_name(unit)), amounts[side]);
}

void write_amount_fields(JsonWriter& json, const Comparison& comparison, const AmountChange& time) {
  write_sides(json, comparison.design.unit, time.amount);
  json.field("base_share", sampled_share(comparison, time, kBase));
  json.field("new_share", sampled_share(comparison, time, kNew));
  write_interval(json, "change", time.change);
  json.field("result", name_of(time.trend, comparison.design.unit));
}

void write_culprits(JsonWriter& json, const char* key, const Comparison& comparison,
                    const std::vector<Culprit>& culprits) {
  json.key(key).begin_array();
  for (const Culprit& culprit : culprits) {
    json.begin_object().field("function", culprit.function.name).key("path").array(culprit.path);
    json.field("paths", culprit.path_count).field("unnamed_callee", culprit.unnamed_callee());
    json.field("callee", culprit.callee ? culprit.callee->label() : "");
    json.field("tentative", culprit.is_tentative).field("only_encloses", culprit.only_encloses);
    json.field("site", culprit.site.name).field("file", culprit.site.file).field("line", culprit.site.line);
    write_amount_fields(json, comparison, culprit.time);
    json.end_object();
  }
  json.end_array();
}

void write_series(JsonWriter& json, const std::string& key, const Series& series) {
  json.key(key).begin_object();
  for (const size_t side : kSides) json.key(kSideNames[side]).array(series[side]);
  json.end_object();
}

void write_function_rows(JsonWriter& json, const Comparison& comparison) {
  json.key("functions").begin_array();
  for (const auto& [function, self, total] : comparison.functions) {
    json.begin_object()
        .field("function", function.name)
        .field("file", function.file)
        .field("line", function.line);
    json.field("sampled_in",
               function.on_both_sides() ? "both" : kSideNames[function.sampled[kNew] ? kNew : kBase]);
    write_amount_fields(json.key("self").begin_object(), comparison, self);
    write_amount_fields(json.end_object().key("total").begin_object(), comparison, total);
    json.end_object().end_object();
  }
  json.end_array();
}

void write_comparison_fields(JsonWriter& json, const Comparison& comparison, bool with_blame) {
  const Unit unit = comparison.design.unit;
  write_culprits(json, "blame", comparison,
                 with_blame ? comparison.evidence.culprits : std::vector<Culprit>());
  write_culprits(json, "gains", comparison, comparison.evidence.gains);
  write_culprits(json, "changes", comparison, comparison.changes);
  write_interval(json, "total_change", comparison.evidence.total);
  json.field("total_result", name_of(trend_of(comparison.evidence.total), unit));
  write_interval(json, "relative_change", comparison.evidence.relative);
  write_sides(json, unit, {mean(comparison.run_totals[kBase]), mean(comparison.run_totals[kNew])});
  write_series(json, std::string("run_") + json_name(unit), comparison.run_totals);

  write_function_rows(json, comparison);
  json.key("paths").begin_array();
  for (const uint32_t path : source_paths(comparison)) {
    json.begin_object().key("path").array(comparison.names_on(path));
    write_amount_fields(json, comparison, comparison.paths[path].total);
    json.end_object();
  }
  json.end_array();
}

void write_gate_fields(JsonWriter& json, const Gate& gate, const Design& design) {
  json.field("verdict", name_of(gate.decision.verdict)).field("improved", gate.decision.improved());
  constexpr std::array kBasisNames = {"total", "relative", "resolution"};
  json.field("basis", kBasisNames.at(static_cast<size_t>(gate.decision.basis)));
  write_interval(json, "change", gate.decision.change);
  json.field("threshold", gate.plan.threshold).field("pairs", gate.elapsed_seconds[kBase].size());
  json.field("together", design.together).field("sharing_cost", design.sharing_cost.estimate);
  json.field("seed", gate.plan.seed).field("elapsed_seconds", gate.seconds_taken);
  if (gate.heap_interval != 0) json.field("heap_interval", gate.heap_interval);
  write_series(json, "run_wall_seconds", gate.elapsed_seconds);
  write_interval(json, "elapsed_change", gate.elapsed ? std::optional(gate.elapsed->change) : std::nullopt);
  json.key("benchmarks").begin_array();
  for (const auto& [name, seconds, change] : gate.benchmarks) {
    json.begin_object().field("name", name);
    json.field("base_seconds", mean(seconds[kBase])).field("new_seconds", mean(seconds[kNew]));
    write_interval(json, "change", change);
    json.field("result", name_of(trend_of(change), Unit::nanoseconds)).end_object();
  }
  json.end_array();
}

}  // namespace

void write_comparison_json(const ComparisonResult& result, Output& out) {
  JsonWriter json(out, JsonWriter::Layout::indented);
  json.begin_object();
  if (result.gate) write_gate_fields(json, *result.gate, result.whole.design);
  for (const size_t side : kSides) json.field(kSideNames[side], result.titles[side]);
  json.field("banner", result.caution())
      .field("metric", result.metric)
      .field("unit", json_name(result.whole.design.unit))
      .field("confidence", 1 - result.whole.design.error_rate);
  write_comparison_fields(json, result.whole, !result.gate || result.gate->decision.verdict != Verdict::pass);
  json.key("labels").begin_array();
  for (const auto& [label, comparison] : result.labels) {
    write_comparison_fields(json.begin_object().field("label", label), comparison, true);
    json.end_object();
  }
  json.end_array();
  json.key("notes").array(summary_section(result).notes).end_object();
  out.write("\n");
}

}  // namespace prof::gate
