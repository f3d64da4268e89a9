#include "collector/gate/harness_output.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "collector/base/proc.h"
#include "collector/base/units.h"

namespace prof::gate::harness_output {

namespace {

constexpr size_t kNowhere = std::string_view::npos;
// No report has a longer line. The limit bounds the work and memory for each.
constexpr size_t kLongestLine = 4096;
// A scope is copied to each of its rows.
constexpr size_t kLongestScope = 200;

std::string_view trim(std::string_view text, std::string_view unwanted = " \t") {
  const size_t first = text.find_first_not_of(unwanted);
  return first == kNowhere ? "" : text.substr(first, text.find_last_not_of(unwanted) + 1 - first);
}

// Steps through lines and splits them into words.
class Lines {
 public:
  explicit Lines(std::string_view text) : rest_(text) {}

  bool next() {
    if (rest_.empty()) return false;
    line_ = take_field(rest_, '\n');
    if (line_.size() > kLongestLine) line_ = "";
    words_.clear();
    for (size_t start = 0; (start = line_.find_first_not_of(" \t", start)) != kNowhere;
         start += words_.back().size()) {
      words_.push_back(line_.substr(start, line_.find_first_of(" \t", start) - start));
    }
    return true;
  }

  std::string_view text() const { return line_; }
  size_t size() const { return words_.size(); }
  // Empty if there is no such word.
  std::string_view operator[](size_t index) const { return index < size() ? words_[index] : ""; }
  // The first such word's index, or size().
  size_t find(std::string_view word) const { return std::ranges::find(words_, word) - words_.begin(); }
  // The text before a word that exists.
  std::string_view before(size_t index) const {
    return trim(line_.substr(0, words_[index].data() - line_.data()));
  }

 private:
  std::string_view rest_;
  std::string_view line_;
  std::vector<std::string_view> words_;
};

// 0 unless it is a count.
uint64_t count_of(std::string_view text) {
  uint64_t count = 0;
  return parse_number(text, count) ? count : 0;
}

// 0 unless it is a positive time.
double seconds_of(std::string_view number, std::string_view unit) {
  static constexpr std::pair<std::string_view, double> kUnits[] = {
      {"ps", 1e-12}, {"ns", 1e-9},   {"us", 1e-6},   {"\u00b5s", 1e-6}, {"ms", 1e-3}, {"s", 1},
      {"m", 60},     {"nsec", 1e-9}, {"usec", 1e-6}, {"msec", 1e-3},    {"sec", 1}};
  for (const auto& [name, scale] : kUnits) {
    if (name != unit) continue;
    std::string digits(number);
    std::erase(digits, ',');
    double value = 0;
    if (parse_number(digits, value) && value > 0 && std::isnormal(value * scale)) return value * scale;
  }
  return 0;
}

// The JSON string whose opening quote precedes `text`. Only ASCII is ever written as \uXXXX in these reports.
std::string json_content(std::string_view text) {
  std::string content;
  for (size_t i = 0; i < text.size() && text[i] != '"'; ++i) {
    uint8_t code = 0;
    if (text[i] != '\\' || i + 1 == text.size()) {
      content += text[i];
      continue;
    }
    ++i;
    if (text[i] == 'u' && parse_number(text.substr(i + 1, 4), code, 16)) {
      content += static_cast<char>(code);
      i += 4;
    } else {
      content += text[i] == 'n' ? '\n' : text[i] == 't' ? '\t' : text[i];
    }
  }
  return content;
}

struct Row {
  BenchmarkTime time;
  std::string_view scope;  // the package, group or test case
};

// One time for each benchmark, in order of appearance. A scope is shown only where it tells two names apart,
// since the two sides of a comparison may be different packages.
std::vector<BenchmarkTime> fold(const std::vector<Row>& rows) {
  std::map<std::string_view, std::set<std::string_view>> scopes;
  for (const Row& row : rows) scopes[row.time.name].insert(row.scope.substr(0, kLongestScope));

  std::vector<BenchmarkTime> times;
  std::map<std::string, std::pair<size_t, double>> seen;  // the index in `times`, and the repetitions
  for (const auto& [time, scope] : rows) {
    if (time.seconds <= 0 || time.name.empty()) continue;
    std::string name = time.name;
    if (!scope.empty() && scopes[time.name].size() > 1)
      name = std::string(scope.substr(0, kLongestScope)) + ": " + name;
    auto& [index, repetitions] = seen.try_emplace(name, times.size(), 0).first->second;
    if (index == times.size()) times.push_back({name});
    times[index].seconds += (time.seconds - times[index].seconds) / ++repetitions;
    times[index].iterations += time.iterations;
  }
  return times;
}

// Rows without a time are kept, since they help to identify aggregates.
struct GoogleRow {
  std::string name;
  uint64_t iterations = 0;
  double wall = 0;
  double cpu = 0;

  bool has(std::string_view part) const { return name.find(part) != kNowhere; }
};

// NAME  5069 ns  5070 ns  1000  COUNTERS LABEL
void read_google_console(const Lines& line, std::vector<GoogleRow>& rows) {
  for (size_t i = 1; i + 4 < line.size(); ++i) {
    const std::string_view unit = line[i + 1];
    if (unit != line[i + 3] || (unit != "%" && seconds_of("1", unit) == 0) || count_of(line[i + 4]) == 0)
      continue;
    rows.push_back({std::string(line.before(i)), count_of(line[i + 4]), seconds_of(line[i], unit),
                    seconds_of(line[i + 2], unit)});
    return;
  }
}

// "NAME",1000,5069.1,5070.2,ns,...
void read_google_csv(std::string_view line, std::vector<GoogleRow>& rows) {
  if (!line.starts_with('"')) return;
  line.remove_prefix(1);
  std::string name(take_field(line, '"'));
  while (line.starts_with('"')) {
    line.remove_prefix(1);
    name.append("\"").append(take_field(line, '"'));
  }
  take_field(line, ',');
  const uint64_t iterations = count_of(take_field(line, ','));
  const std::string_view wall = take_field(line, ',');
  const std::string_view cpu = take_field(line, ',');
  const std::string_view unit = take_field(line, ',');
  if (iterations > 0) rows.push_back({name, iterations, seconds_of(wall, unit), seconds_of(cpu, unit)});
}

// The JSON has one member on each line. Reading it so survives other output in its midst, and bare NaN.
void read_google_json(std::string_view text, std::vector<GoogleRow>& rows) {
  struct {
    std::string_view name, iterations, wall, cpu;
  } members;
  for (Lines line(text); line.next();) {
    const std::string_view key = line[0];
    const std::string_view value = trim(line[1], "\",");
    if (key == "\"name\":") members = {trim(trim(line.text()).substr(key.size()))};
    if (key == "\"iterations\":") members.iterations = value;
    if (key == "\"real_time\":") members.wall = value;
    if (key == "\"cpu_time\":") members.cpu = value;
    if (key == "\"time_unit\":" && members.name.starts_with('"') && count_of(members.iterations) > 0) {
      rows.push_back({json_content(members.name.substr(1)), count_of(members.iterations),
                      seconds_of(members.wall, value), seconds_of(members.cpu, value)});
      members = {};
    }
  }
}

// Aggregates are X_mean, X_median, X_stddev, X_cv and any of the user's, each with the number of repetitions
// as its count. A benchmark's own name may end in "_mean" too. The mean stands for X where X has no rows.
std::vector<GoogleRow> without_aggregates(const std::vector<GoogleRow>& rows) {
  std::vector<GoogleRow> kept;
  for (size_t i = 0; i < rows.size();) {
    const GoogleRow& row = rows[i];
    const std::string stem = row.name.substr(0, row.name.rfind('_'));
    const auto is_statistic = [&](size_t index, const char* suffix) {
      return index < rows.size() && rows[index].iterations == row.iterations &&
             rows[index].name.starts_with(stem + suffix);
    };
    const bool has_rows = i > 0 && rows[i - 1].name == stem;
    if (row.name.ends_with("_mean") && is_statistic(i + 1, "_median") && is_statistic(i + 2, "_stddev") &&
        (has_rows || is_statistic(i + 3, "_cv"))) {
      if (!has_rows) kept.push_back({stem, 0, row.wall, row.cpu});
      while (is_statistic(i, "_")) ++i;
    } else {
      kept.push_back(rows[i++]);
    }
  }
  return kept;
}

// The text that the events of `go test -json` carry.
std::string go_event_text(std::string_view text) {
  constexpr std::string_view kKey = R"("Output":")";
  std::string carried;
  while (!text.empty()) {
    const std::string_view line = take_field(text, '\n');
    const size_t key = line.starts_with("{\"") ? line.find(kKey) : kNowhere;
    if (key != kNowhere) carried += json_content(line.substr(key + kKey.size()));
  }
  return carried;
}

// Go appends "-GOMAXPROCS" to every name, unless it is 1. An ending that only some names have is a
// sub-benchmark's own, or comes from a list in -cpu; either way it tells benchmarks apart.
void remove_cpu_suffix(std::vector<Row>& rows) {
  const size_t dash = rows.empty() ? kNowhere : rows[0].time.name.rfind('-');
  if (dash == kNowhere) return;
  const std::string suffix = rows[0].time.name.substr(dash);
  if (count_of(suffix.substr(1)) < 2) return;
  if (!std::ranges::all_of(rows, [&](const Row& row) { return row.time.name.ends_with(suffix); })) return;
  for (Row& row : rows) row.time.name.resize(row.time.name.size() - suffix.size());
}

// BenchmarkNAME-8 <tab> 1000 <tab> 9280 ns/op. What the benchmark prints comes between the name and the
// count.
std::vector<BenchmarkTime> go_times(std::string_view text) {
  std::vector<Row> rows;
  std::string_view package;
  std::string_view name;
  for (Lines line(text); line.next();) {
    if (line[0] == "pkg:") package = line[1];
    if (line.text().starts_with("Benchmark") &&
        trim(line.text().substr(line[0].size()), " ").starts_with('\t'))
      name = line[0];
    const size_t unit = line.find("ns/op");
    if (name.empty() || unit == line.size() || count_of(line[unit - 2]) == 0) continue;
    rows.push_back(
        {{std::string(std::exchange(name, "")), seconds_of(line[unit - 1], "ns"), count_of(line[unit - 2])},
         package});
  }
  remove_cpu_suffix(rows);
  return fold(rows);
}

// test NAME ... bench:  31,002.90 ns/iter (+/- 21,565.08). Warnings may come before "bench:".
std::vector<Row> bencher_rows(std::string_view text) {
  std::vector<Row> rows;
  std::string_view name;
  for (Lines line(text); line.next();) {
    const size_t dots = line.find("...");
    if (line[0] == "test" && dots < line.size()) name = trim(line.before(dots).substr(line[0].size()));
    const size_t label = line.find("bench:");
    if (line[label + 2] == "ns/iter")
      rows.push_back({{std::string(std::exchange(name, "")), seconds_of(line[label + 1], "ns")}});
  }
  return rows;
}

// The header of one of pytest-benchmark's tables: Name (time in us)  Min  Max ...
struct PytestColumns {
  std::string_view unit;
  std::vector<std::string_view> labels;

  static PytestColumns of(const Lines& line) {
    PytestColumns columns{trim(line[3], ")")};
    for (size_t i = 4; i < line.size(); ++i) {
      if (!line[i].starts_with('(')) columns.labels.push_back(line[i]);  // not the unit of "OPS (Kops/s)"
    }
    return columns;
  }

  // From the right, since a name may hold spaces. A cell may be followed by its ratio to the best, such as
  // "(1.0)".
  BenchmarkTime read(const Lines& line) const {
    std::map<std::string_view, std::string_view> cells;
    size_t word = line.size();
    for (size_t column = labels.size(); column-- > 0;) {
      if (line[word - 1].starts_with('(')) --word;
      if (word < 2) return {};
      cells[labels[column]] = line[--word];
    }
    if (cells.empty()) return {};
    BenchmarkTime time{std::string(line.before(word)), 0,
                       count_of(cells["Rounds"]) * count_of(cells["Iterations"])};
    for (const char* label : {"Median", "Mean", "Min"}) {
      if (time.seconds == 0) time.seconds = seconds_of(cells[label], unit);
    }
    return time;
  }
};

// --benchmark-compare lists saved runs as "NAME (0001_commit)", and this run as "NAME (NOW)".
bool is_saved_pytest_run(std::string_view name) {
  const size_t open = name.rfind(" (");
  return open != kNowhere && name.ends_with(')') && count_of(name.substr(open + 2, 4)) > 0;
}

}  // namespace

std::string plain_text(std::string_view output) {
  std::string text;
  text.reserve(output.size());
  for (size_t i = 0; i < output.size(); ++i) {
    if (output[i] == '\x1b' && output.substr(i + 1).starts_with('[')) {
      i = std::min(output.find_first_not_of("0123456789;?", i + 2), output.size());
    } else if (output[i] != '\r') {
      text += output[i];
    } else if (!output.substr(i + 1).starts_with('\n')) {
      text += '\n';
    }
  }
  return text;
}

Report read_google_benchmark(std::string_view text, bool want_cpu) {
  std::vector<GoogleRow> rows;
  if (text.find("\"mhz_per_cpu\":") != kNowhere) read_google_json(text, rows);
  bool console = false;
  bool csv = false;
  for (Lines line(text); line.next();) {
    console |= line[0] == "Benchmark" && line[1] == "Time" && line[2] == "CPU" && line[3] == "Iterations";
    csv |= line.text().starts_with("name,iterations,real_time,cpu_time,time_unit");
    if (console) read_google_console(line, rows);
    if (csv) read_google_csv(line.text(), rows);
  }
  rows = without_aggregates(rows);

  // The CPU column covers only the harness's own threads. A benchmark that asks for another clock does its
  // work elsewhere, unless it runs in those threads or measures the whole process.
  const auto cpu_misses_work = [](const GoogleRow& row) {
    return row.has("/manual_time") ||
           (row.has("/real_time") && !row.has("/process_time") && !row.has("/threads:"));
  };
  const bool cpu = want_cpu && std::ranges::none_of(rows, cpu_misses_work);
  std::vector<Row> chosen;
  for (const GoogleRow& row : rows) chosen.push_back({{row.name, cpu ? row.cpu : row.wall, row.iterations}});
  return {fold(chosen), cpu,
          std::ranges::all_of(rows, [](const GoogleRow& row) { return row.has("/iterations:"); })};
}

Report read_go(std::string_view text, bool /*want_cpu*/) {
  std::vector<BenchmarkTime> times = go_times(go_event_text(text));
  return {times.empty() ? go_times(text) : std::move(times)};
}

// Criterion can print the same rows, but not the summary.
Report read_libtest(std::string_view text, bool /*want_cpu*/) {
  for (Lines line(text); line.next();) {
    const size_t label = line.find("measured;");
    if (line[1] == "result:" && label < line.size() && count_of(line[label - 1]) > 0)
      return {fold(bencher_rows(text))};
  }
  return {};
}

// NAME  time:  [LOW UNIT ESTIMATE UNIT HIGH UNIT]. A long name has the line before to itself.
Report read_criterion(std::string_view text, bool /*want_cpu*/) {
  std::vector<Row> rows = bencher_rows(text);
  std::string_view previous;
  for (Lines line(text); line.next(); previous = trim(line.text())) {
    const size_t label = line.size() - 7;
    if (line.size() < 7 || !line[label].ends_with("time:") || !line[label + 1].starts_with('[') ||
        !line[label + 6].ends_with(']'))
      continue;
    // A name that fills its column touches the label.
    const std::string_view head = line.before(label + 1);
    const std::string_view name = trim(head.substr(0, head.rfind("time:")));
    rows.push_back(
        {{std::string(name.empty() ? previous : name), seconds_of(line[label + 3], line[label + 4])}});
  }
  return {fold(rows)};
}

Report read_pytest_benchmark(std::string_view text, bool /*want_cpu*/) {
  constexpr std::string_view kNow = " (NOW)";
  std::vector<Row> rows;
  PytestColumns columns;
  std::string_view group;
  std::string_view previous;
  int rules_left = 0;  // the rows lie between two
  for (Lines line(text); line.next(); previous = line.text()) {
    if (line.text().starts_with("Name (time in ") && previous.find("benchmark") != kNowhere) {
      columns = PytestColumns::of(line);
      take_field(previous, '\'');
      group = previous.substr(0, previous.rfind('\''));
      rules_left = 2;
    } else if (rules_left > 0 && line.text().starts_with("---")) {
      --rules_left;
    } else if (rules_left == 1) {
      BenchmarkTime time = columns.read(line);
      if (time.name.ends_with(kNow)) time.name.resize(time.name.size() - kNow.size());
      if (time.seconds > 0 && !is_saved_pytest_run(time.name)) rows.push_back({std::move(time), group});
    }
  }
  return {fold(rows)};
}

// NAME  SAMPLES  ITERATIONS  ESTIMATE UNIT, then a line that starts with the mean. A long name is wrapped,
// and ends on the line of the counts.
Report read_catch2(std::string_view text, bool /*want_cpu*/) {
  std::vector<Row> rows;
  std::string_view test_case;
  std::string name;
  bool in_table = false;
  bool title_is_next = false;
  bool after_blank = false;
  for (Lines line(text); line.next(); after_blank = line.size() == 0) {
    const size_t words = line.size();
    const bool rule = line.text().starts_with("---");
    if (std::exchange(title_is_next, rule && after_blank)) test_case = trim(line.text());
    if (line[0] == "benchmark" && line[1] == "name" && line[2] == "samples" && line[3] == "iterations")
      in_table = true;
    const uint64_t iterations = words > 4 ? count_of(line[words - 4]) * count_of(line[words - 3]) : 0;
    if (words == 0 || rule || name.size() > kLongestLine) {
      name.clear();
    } else if (in_table && iterations > 0 && seconds_of(line[words - 2], line[words - 1]) > 0) {
      name += line.before(words - 4);
      if (line.next() && line.size() == 6)
        rows.push_back({{name, seconds_of(line[0], line[1]), iterations}, test_case});
      name.clear();
    } else {
      name.append(trim(line.text())).append(" ");
    }
  }
  return {fold(rows)};
}

// 200000 loops, best of 5: 775 nsec per loop
Report read_timeit(std::string_view text, bool /*want_cpu*/) {
  std::vector<Row> rows;
  for (Lines line(text); line.next();) {
    if (line.size() != 9 || !line[1].starts_with("loop") || line[2] != "best" ||
        !line.text().ends_with("sec per loop"))
      continue;
    rows.push_back({{"statement " + std::to_string(rows.size() + 1), seconds_of(line[5], line[6]),
                     count_of(line[0]) * count_of(trim(line[4], ":"))}});
  }
  return {fold(rows)};
}

}  // namespace prof::gate::harness_output
