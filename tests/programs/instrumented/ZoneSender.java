// usage: java ZoneSender.java PORT
// Sends zones to the zone socket from four threads over one connection, in the bytes of Tracy Socket Server's client.
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;

public class ZoneSender {
    private static final byte END = 0, BEGIN = 1, FRAME = 3;
    private static DataOutputStream out;

    private static synchronized void send(byte type, String name) {
        ByteBuffer packet = ByteBuffer.allocate(1024).order(ByteOrder.LITTLE_ENDIAN);
        packet.put(type).putInt(name.length()).put(name.getBytes(StandardCharsets.UTF_16LE));
        if (type != FRAME)
            packet.putLong(Thread.currentThread().getId());
        try {
            out.writeInt(packet.position());
            out.write(packet.array(), 0, packet.position());
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    private static void work() {
        for (int i = 0; i < 250; i++) {
            send(BEGIN, "tick");
            send(BEGIN, "gr\u00f6\u00dfe \ud83d\udc1a");
            send(END, "");
            send(END, "tick");
        }
        send(FRAME, "");
    }

    public static void main(String[] arguments) throws Exception {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), Integer.parseInt(arguments[0]))) {
            out = new DataOutputStream(socket.getOutputStream());
            Thread[] threads = new Thread[4];
            for (int i = 0; i < threads.length; i++)
                (threads[i] = new Thread(ZoneSender::work)).start();
            for (Thread thread : threads)
                thread.join();
        }
    }
}
