using System;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;

// Allocates in several threads, takes the faults that Mono turns into exceptions, and aborts busy threads.
static class Churn {
  static long Work(int seed) {
    var lengths = new Dictionary<string, int>();
    long caught = 0;
    for (int i = 0; i < 400000; i++) {
      string key = i % 5000 == 0 ? null : ((i * 31 + seed) % 20011).ToString();
      try {
        int length = key.Length;
        lengths[key] = length;
      } catch (NullReferenceException) {
        caught++;
      }
    }
    return lengths.Count + caught;
  }

  static void Main() {
    long total = 0;
    Parallel.For(0, 8, seed => Interlocked.Add(ref total, Work(seed)));
    int aborted = 0;
    for (int round = 0; round < 10; round++) {
      var started = new ManualResetEvent(false);
      var thread = new Thread(() => {
        try {
          started.Set();
          for (;;) GC.KeepAlive(new int[100]);
        } catch (ThreadAbortException) {
          aborted++;
        }
      });
      thread.Start();
      started.WaitOne();
      GC.Collect();
      thread.Abort();
      thread.Join();
    }
    Console.WriteLine("{0} {1}", total, aborted);
  }
}
