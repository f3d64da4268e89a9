import assert from "node:assert/strict";
import { test } from "node:test";
import { shortenName } from "../../collector/views/page/web/short_name.js";

test("a name too long for its box keeps its most telling part", () => {
  const method = "std::map<…>::insert";
  assert.equal(shortenName(method, 40), method);
  assert.equal(shortenName(method, 16), "…map<…>::insert");
  assert.equal(shortenName(method, 8), "…insert");
  assert.equal(shortenName(method, 5), "inse…");
  assert.equal(shortenName("Stream<…>::operator<<", 12), "…operator<<");
  assert.equal(shortenName("std::set<std::string, std::less<std::string> >::find", 30), "…set<std::string, std::…::find");
  assert.equal(shortenName("std::sort<std::pair<int, int>*>", 16), "sort<std::pair<…");
  assert.equal(shortenName("std::__unguarded_partition<…Key<2>*…>", 26), "__unguarded_pa…<…Key<2>*…>");
  assert.equal(shortenName("(anonymous namespace)::parse", 10), "…parse");
  assert.equal(shortenName("libsqlite3.so.0+0xb83d0", 12), "lib…+0xb83d0");
  assert.equal(shortenName("<module> (job.py:1)", 12), "<module> (j…");
  assert.equal(shortenName("run.<locals>.<lambda> (job.py:7)", 22), "…<lambda> (job.py:7)");
  assert.equal(shortenName("a::".repeat(1e5), 10).length <= 10, true);
});
