import java.io.File;
import java.util.TreeMap;

// Keeps the interpreter, both compilers and the garbage collector busy for a number of rounds.
// It then lives on for as long as there is a file named "stay".
public class Busy {
  static int fibonacci(int n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
  }

  static int fillMap(int count) {
    TreeMap<String, Integer> map = new TreeMap<>();
    for (int i = 0; i < count; i++) map.merge(Integer.toString(i * 7919 % count), i, Integer::sum);
    return map.size();
  }

  public static void main(String[] arguments) throws InterruptedException {
    long sum = 0;
    for (int round = Integer.parseInt(arguments[0]); round > 0; round--) sum += fibonacci(29) + fillMap(10000);
    System.out.println(sum);
    while (new File("stay").exists()) Thread.sleep(20);
  }
}
