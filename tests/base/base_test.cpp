#include <sys/stat.h>

#include <catch2/catch.hpp>
#include <cmath>

#include "collector/base/error.h"
#include "collector/base/json_writer.h"
#include "collector/base/output.h"
#include "collector/base/text.h"
#include "collector/base/units.h"
#include "tests/support/files.h"

namespace prof {

using namespace std::chrono_literals;
using Strings = std::vector<std::string>;

TEST_CASE("terminal text spells out what a terminal or a CI runner would obey") {
  CHECK(terminal_text("std::map<K, é中>") == "std::map<K, é中>");
  CHECK(terminal_text("a\nb\x1b[2J\x7f") == "a\\nb\\x1b[2J\\x7f");
  CHECK(terminal_text("\xc2\x9b") == "\\x9b");
  CHECK(terminal_text(std::string{'\xe2', '\x80', '\xae'}) == "\\u202e");
  CHECK(terminal_text("x ##[error]") == "x ##\\x5berror]");
  CHECK(log_line("  ::error::x") == "  \\x3a:error::x");
}

TEST_CASE("overlong, surrogate, too large and cut sequences are invalid UTF-8") {
  CHECK(terminal_text("\xc0\xaf") == "\\xc0\\xaf");
  CHECK(terminal_text("\xe0\x80\xaf") == "\\xe0\\x80\\xaf");
  CHECK(terminal_text("\xed\xa0\x80") == "\\xed\\xa0\\x80");
  CHECK(terminal_text("\xf4\x90\x80\x80") == "\\xf4\\x90\\x80\\x80");
  CHECK(terminal_text("ok \xe4\xb8") == "ok \\xe4\\xb8");
}

TEST_CASE("each medium has its own escapes") {
  CHECK(json_string("</script>\"\\\n\xff") == "\"\\u003c/script>\\\"\\\\\\u000a\ufffd\"");
  CHECK(xml_text("<a b='c'>&\"\x01") == "&lt;a b=&#39;c&#39;&gt;&amp;&quot;\\x01");
  CHECK(markdown_text("a|*b*<i>[x]") == "a\\|\\*b\\*&lt;i&gt;\\[x\\]");
  CHECK(github_message("5%0A\n") == "5%250A\\n");
  CHECK(github_property("a::b,c") == "a%3A%3Ab%2Cc");
  CHECK(shell_words({"sh", "-c", "echo 'a'", ""}) == R"(sh -c 'echo '\''a'\''' '')");
}

TEST_CASE("text is fitted by columns, not bytes") {
  CHECK(fit_width("abcdefghijk", 11) == "abcdefghijk");
  CHECK(fit_width("abcdefghijk", 8) == "abc...jk");
  CHECK(fit_width("中文中文中文", 9) == "中...文");
  CHECK(display_width("e\u0301\u20d7") == 1);
  CHECK(display_width("\u26a1\U0001f600") == 4);
  CHECK(wrap_words("one two three", 7) == Strings{"one two", "three"});
  CHECK(wrap_words("now, to see it, run `prof view`, or not", 26) ==
        Strings{"now, to see it, run", "`prof view`, or not"});
}

TEST_CASE("durations are read and written") {
  CHECK(parse_duration("10") == 10s);
  CHECK(parse_duration("1.5s") == 1500ms);
  CHECK(parse_duration("200ms") == 200ms);
  CHECK(parse_duration("2m") == 2min);
  for (const char* bad : {"", "s", "-1", "1x", "1 s", "nan", "inf", "1e3", "9999999999h"}) {
    CAPTURE(bad);
    CHECK_THROWS_AS(parse_duration(bad), Error);
  }
  CHECK(format_duration(999'900'000) == "1.00 s");
  CHECK(format_duration(12'340'000) == "12.3 ms");
  CHECK(format_percent(0.99999) == "99.9%");
  CHECK(format_count(1'234'567) == "1,234,567");
}

TEST_CASE("the JSON writer places commas") {
  StringOutput out;
  JsonWriter json(out);
  json.begin_object().field("a", -1).field("b", "x").field("c", true).field("d", std::nan(""));
  json.key("e").array(std::vector{0.5, 2.0}).key("f").begin_array().end_array().end_object();
  CHECK(out.text() == R"({"a":-1,"b":"x","c":true,"d":null,"e":[0.5,2],"f":[]})");
}

TEST_CASE("an output file replaces the old one only when it is committed") {
  const test::TempFolder folder;
  const std::string path = folder.write("out", "old");
  REQUIRE(chmod(path.c_str(), 0600) == 0);
  OutputFile(path).write(std::string(1'000'000, 'x'));
  CHECK(test::read_text(path) == "old");

  REQUIRE(symlink("out", (folder / "link").c_str()) == 0);
  write_file(folder / "link", "new");
  CHECK(test::read_text(path) == "new");
  CHECK(test::names_in(folder.path()) == Strings{"link", "out"});
  struct stat status {};
  REQUIRE(stat(path.c_str(), &status) == 0);
  CHECK((status.st_mode & 0777) == 0600);
}

TEST_CASE("an output that is not a regular file is written in place") {
  const test::TempFolder folder;
  const std::string pipe = folder / "pipe";
  REQUIRE(mkfifo(pipe.c_str(), 0600) == 0);
  const Descriptor reader(open(pipe.c_str(), O_RDONLY | O_NONBLOCK));
  write_file(pipe, "x");
  char byte = 0;
  CHECK(read(reader.get(), &byte, 1) == 1);
  CHECK_THROWS_WITH(write_file(folder.path(), "x"), Catch::Contains("Is a directory"));
  CHECK_THROWS_WITH(write_file(folder / "no/such", "x"), Catch::Contains("No such file"));
}

}  // namespace prof
