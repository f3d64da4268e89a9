-- Two statements. The second does the extra work, for @rows rows.
with recursive c(x) as (select 1 union all select x+1 from c where x<100000) select count(distinct (x*7919)%100003), sum(length(printf('%d',x))) from c;
with recursive c(x) as (select 1 union all select x+1 from c where x<@rows) select sum(length(replace(hex(randomblob(40)),'A','bb'))) from c;
