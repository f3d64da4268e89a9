%% Passes a token round a ring of processes while others sort. Compiled code runs on the processes' own small
%% stacks, where a signal frame does not fit.
-module(ring).
-export([main/0]).

relay(Next) ->
    receive Count -> Next ! Count + 1 end,
    relay(Next).

sort(Seed) -> erlang:phash2(lists:sort([erlang:phash2({Seed, N}) || N <- lists:seq(1, 200000)])).

main() ->
    Main = self(),
    Sorters = [spawn_link(fun() -> Main ! {self(), sort(Seed)} end) || Seed <- lists:seq(1, 8)],
    First = lists:foldl(fun(_, Next) -> spawn(fun() -> relay(Next) end) end, Main, lists:seq(1, 1000)),
    Lap = fun(_, Count) ->
        First ! Count,
        receive Back when is_integer(Back) -> Back end
    end,
    Hops = lists:foldl(Lap, 0, lists:seq(1, 300)),
    Hashes = [receive {Sorter, Hash} -> Hash end || Sorter <- Sorters],
    io:format("~w ~w ~s", [Hops, Hashes, os:cmd("echo child")]).
