#include "collector/analysis/short_names.h"

#include <fmt/format.h>

#include <catch2/catch.hpp>
#include <random>
#include <set>

#include "collector/analysis/name_search.h"
#include "collector/base/text.h"

namespace prof::analysis {
namespace {

using Names = std::vector<std::string>;

Names shortened(const Names& names) {
  return short_names(std::vector<std::string_view>(names.begin(), names.end()));
}

std::string tree_method(std::string_view key, std::string_view value) {
  return fmt::format(
      "std::_Rb_tree<{0}, std::pair<{0} const, {1}>, std::less<{0}>, std::allocator<{1}> >::find", key,
      value);
}

std::string sort_of(std::string_view type) {
  return fmt::format(
      "std::sort<__gnu_cxx::__normal_iterator<{0}*, std::vector<{0}, std::allocator<{0}> > > >", type);
}

}  // namespace

TEST_CASE("a long name loses its template arguments, and a short one stays whole") {
  CHECK(shortened({tree_method("int", "long"), "Matrix<double, 3, 3>::times", "main"}) ==
        Names{"std::_Rb_tree<…>::find", "Matrix<double, 3, 3>::times", "main"});
  CHECK(shortened({"run<7>(std::vector<int, std::allocator<int> > const&)::{lambda()#1}::operator()"}) ==
        Names{"run<7>(…)::{lambda()#1}::operator()"});
  CHECK(shortened(
            {"<alloc::vec::Vec<app::parser::Token, alloc::alloc::Global> as core::ops::drop::Drop>::drop"}) ==
        Names{"<alloc::vec::Vec<…> as core::ops::drop::Drop>::drop"});
  CHECK(shortened({"slices.pdqsortCmpFunc[go.shape.struct { Name string; Size int }]"}) ==
        Names{"slices.pdqsortCmpFunc[…]"});
}

TEST_CASE("instances of one template keep the arguments that tell them apart") {
  CHECK(shortened({tree_method("int", "long"), tree_method("char", "long"), tree_method("int", "long")}) ==
        Names{"std::_Rb_tree<int, …>::find", "std::_Rb_tree<char, …>::find", "std::_Rb_tree<int, …>::find"});
  CHECK(shortened({tree_method("int", "Row"), tree_method("int", "Cell")}) ==
        Names{"std::_Rb_tree<…Row…>::find", "std::_Rb_tree<…Cell…>::find"});
  CHECK(shortened({sort_of("Row"), sort_of("Cell")}) == Names{"std::sort<…Row*…>", "std::sort<…Cell*…>"});
}

TEST_CASE("a signature keeps its parameters, each shortened") {
  CHECK(shortened({"Parser::feed(std::vector<Token, std::allocator<Token> > const&, int) const"}) ==
        Names{"Parser::feed(std::vector<…> const&, int) const"});
}

TEST_CASE("only brackets that follow a name hold template arguments") {
  const auto [name, expected] = GENERATE(table<std::string, std::string>({
      {"K<7>::operator<", "K<…>::operator<"},
      {"std::operator<< <std::char_traits<char> >", "std::operator<< <…>"},
      {"std::operator><int>", "std::operator><…>"},
      {"Less::operator()<int, long>", "Less::operator()<…>"},
      {"Ptr<int>::operator->", "Ptr<…>::operator->"},
      {"Call<&Row::operator<, 1>::run", "Call<…>::run"},
      {"If<(1>2), void (*)(int)>::get", "If<…>::get"},
      {"core::ptr::drop_in_place<fn(u8) -> u8>", "core::ptr::drop_in_place<…>"},
      {"core::slice::<impl [T]>::sort", ""},
      {"(anonymous namespace)::run", ""},
      {"name[abi:cxx11]", ""},
      {"main.(*Server).Run", ""},
      {"run.<locals>.<lambda>", ""},
      {"block in <main>", ""},
      {"Integer#<=>", ""},
      {"[waiting: futex]", ""},
      {"never<closed", ""},
  }));
  CHECK(template_name(name) == (expected.empty() ? name : expected));
}

TEST_CASE("a name without its template arguments is as people write it") {
  CHECK(without_template_arguments(tree_method("int", "long")) == "std::_Rb_tree::find");
  CHECK(without_template_arguments("std::operator< <int>") == "std::operator<");
  CHECK(without_template_arguments("f<1>(int)::g<2>") == "f(int)::g");
}

TEST_CASE("any names come out narrow, and as different as they went in") {
  const Names pieces = {"a", "long_name_", "<",        "<", ">",    ">", "::", ", ",
                        "(", ")",          "operator", "…", "\xff", "[", "]"};
  std::mt19937 random(1);  // NOLINT(cert-msc51-cpp): the same names each time
  std::set<std::string> names = {std::string(100'000, '<'),
                                 std::string(300, 'x') + "1" + std::string(300, 'x'),
                                 std::string(300, 'x') + "2" + std::string(300, 'x')};
  for (std::string nested : {"int", "long"}) {
    for (int depth = 0; depth < 2000; ++depth) nested = fmt::format("a<{}>", nested);
    names.insert(nested);
  }
  while (names.size() < 3000) {
    std::string name = "f<";
    for (auto count = random() % 40; count > 0; --count) name += pieces[random() % pieces.size()];
    names.insert(name + ">");
  }
  const Names results = shortened({names.begin(), names.end()});
  CHECK(std::set(results.begin(), results.end()).size() == names.size());
  CHECK(std::ranges::none_of(
      results, [](const std::string& name) { return display_width(terminal_text(name)) > 80; }));
}

TEST_CASE("a name that is too wide loses its outer scopes first") {
  CHECK(fit_name("app::parser::Lexer<a::b>::next", 30) == "app::parser::Lexer<a::b>::next");
  CHECK(fit_name("app::parser::Lexer<a::b>::next", 27) == "app::parser::Lexer<b>::next");
  CHECK(fit_name("app::parser::Lexer<a::b>::next", 20) == "…Lexer<b>::next");
  CHECK(fit_name("com.example.shop.Cart.total", 12) == "…Cart.total");
  CHECK(fit_name("libsqlite3.so.0+0x12345", 15) == "libsql...x12345");
}

TEST_CASE("a mistyped name gets the nearest ones, and a template counts once") {
  const Names names = {"parse_line", "Lexer::parse", "draw", tree_method("int", "long"),
                       tree_method("char", "long")};
  CHECK(did_you_mean(names, "prase") == "; did you mean 'Lexer::parse'?");
  CHECK(did_you_mean(names, "fnd") == "; did you mean 'std::_Rb_tree::find'?");
  CHECK(did_you_mean(names, "zzzzzzzz").empty());
}

}  // namespace prof::analysis
