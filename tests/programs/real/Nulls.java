import java.util.zip.Deflater;

/** Dereferences null in compiled code, overflows a stack, allocates natively and starts a child. */
public class Nulls {
    int value = 1;

    static int read(Nulls object) {
        return object.value;
    }

    static String throwInHotCode() {
        Nulls[] objects = new Nulls[100000];
        for (int i = 1; i < objects.length; i++)
            objects[i] = new Nulls();
        long sum = 0, caught = 0;
        for (int round = 0; round < 3000; round++) {
            for (int i = round < 100 ? 1 : 0; i < objects.length; i++) {
                try {
                    sum += read(objects[i]);
                } catch (NullPointerException expected) {
                    caught++;
                }
            }
        }
        return sum + " read, " + caught + " caught";
    }

    static int descend(int depth) {
        return descend(depth + 1) + 1;
    }

    public static void main(String[] arguments) throws Exception {
        Thread thrower = new Thread(() -> System.out.println(throwInHotCode()), "thrower");
        thrower.start();
        thrower.join();
        try {
            descend(0);
        } catch (StackOverflowError expected) {
            System.out.println("overflowed");
        }
        for (int i = 0; i < 100; i++)
            new Deflater().end();
        System.gc();
        System.out.println(new ProcessBuilder("echo", "from a child").inheritIO().start().waitFor());
        System.exit(3);
    }
}
