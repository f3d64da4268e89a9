import java.util.HashMap;
import java.util.stream.IntStream;

/** Allocates in several threads, and takes the faults that the JVM turns into exceptions. */
public class Churn {
  static int descend(int depth) { return descend(depth + 1) + 1; }

  static long work(int seed) {
    var counts = new HashMap<String, Integer>();
    long caught = 0;
    for (int i = 0; i < 400_000; i++) {
      String key = i % 5000 == 0 ? null : Integer.toString((i * 31 + seed) % 20_011);
      try {
        counts.merge(key.intern(), 1, Integer::sum);
      } catch (NullPointerException expected) {
        caught++;
      }
    }
    try {
      descend(0);
    } catch (StackOverflowError expected) {
      caught++;
    }
    return counts.size() + caught;
  }

  public static void main(String[] arguments) {
    System.out.println(IntStream.range(0, 8).parallel().mapToLong(Churn::work).sum());
  }
}
