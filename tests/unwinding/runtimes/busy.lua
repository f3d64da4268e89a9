-- Runs loops that call the interpreter's helpers and libm, and a sort that calls back, for some seconds of CPU.
local stop = os.clock() + tonumber(arg[1])
local sum = 0
while os.clock() < stop do
  for i = 1, 100000 do sum = sum + math.floor(i / 7) % 13 + math.sin(i) end
  local numbers = {}
  for i = 1, 2000 do numbers[i] = i * 7919 % 2003 end
  table.sort(numbers, function(a, b) return a < b end)
end
