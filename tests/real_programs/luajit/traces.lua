-- Compiled loops, coroutines, errors that unwind the C stack and callbacks from C, beside LuaJIT's own
-- profiler, which uses SIGPROF.
local ffi = require("ffi")
local profile = require("jit.profile")
ffi.cdef("void qsort(void *, size_t, size_t, int (*)(const int *, const int *));")

local ticks = 0
profile.start("i1", function(_, samples) ticks = ticks + samples end)

local state = 1
local function random()
  state = state * 16807 % 2147483647
  return state
end
for _ = 1, 10000000 do random() end

local words = coroutine.wrap(function()
  while true do coroutine.yield(tostring(random())) end
end)
local length, caught = 0, 0
for i = 1, 500000 do
  length = length + #words()
  if i % 50 == 0 and not pcall(error, "expected") then caught = caught + 1 end
end

local count = 20000
local numbers = ffi.new("int[?]", count)
for i = 0, count - 1 do numbers[i] = random() % 1000000 end
ffi.C.qsort(numbers, count, ffi.sizeof("int"), function(a, b) return a[0] - b[0] end)

profile.stop()
print(length, caught, numbers[count / 2], ticks > 0)
