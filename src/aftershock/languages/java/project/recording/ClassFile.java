package aftershock;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Puts a call at the start of methods (JVMS chapter 4). It needs no library, and so serves every version of Java.
 *
 * <p>Jumps are relative, and the call's length is a multiple of four, which keeps a switch aligned. So the code is
 * copied as it is, and only the tables that point into it are moved. No member is added, so reflection sees no change.
 */
final class ClassFile {
    private static final int SHIFT = 8;
    private static final int ALOAD_0 = 0x2a, ACONST_NULL = 0x01, LDC_W = 0x13, INVOKESTATIC = 0xb8, PUTSTATIC = 0xb3;
    private static final int UTF8 = 1, INTEGER = 3, CLASS = 7, FIELD = 9, METHOD = 10, NAME_AND_TYPE = 12;

    static final class Method {
        String name, descriptor;
        boolean isStatic, writesStatic;
        /** Where its Code attribute starts; 0 if it is abstract or native. */
        int code;
        final List<Integer> lines = new ArrayList<>();
        byte[] call;
    }

    final List<Method> methods = new ArrayList<>();
    String source;

    private final byte[] bytes;
    private final ByteBuffer in;
    private final int[] constants;
    private final int poolEnd;
    private final ByteArrayOutputStream added = new ByteArrayOutputStream();
    private final DataOutputStream pool = new DataOutputStream(added);
    private int count, enter, event;

    ClassFile(byte[] bytes) throws IOException {
        this.bytes = bytes;
        in = ByteBuffer.wrap(bytes);
        count = u2(8);
        constants = new int[count];
        int at = 10;
        for (int i = 1; i < count; i++) {
            constants[i] = at;
            switch (bytes[at]) {
                case 1: at += 3 + u2(at + 1); break;
                case 5: case 6: at += 9; i++; break;
                case 7: case 8: case 16: case 19: case 20: at += 3; break;
                case 15: at += 4; break;
                case 3: case 4: case 9: case 10: case 11: case 12: case 17: case 18: at += 5; break;
                default: throw new IOException("unknown constant");
            }
        }
        poolEnd = at;
        at += 8 + 2 * u2(at + 6);
        at = members(members(at, new ArrayList<Method>()), methods);
        for (int attribute : attributes(at)) {
            if (text(attribute).equals("SourceFile")) source = text(attribute + 6);
        }
    }

    /** Makes the method call {@code Log.enter(number)}. */
    void probe(Method method, int number) throws IOException {
        if (enter == 0) enter = reference("enter", "(I)V");
        pool.writeByte(INTEGER);
        pool.writeInt(number);
        method.call = call(count++, 0, 0, enter);
    }

    /** Makes it call {@code Log.event(kind, ...)} with its first arguments, up to two, which must be objects. */
    void hook(Method method, int kind, int arguments) throws IOException {
        if (event == 0) event = reference("event", "(ILjava/lang/Object;Ljava/lang/Object;)V");
        pool.writeByte(INTEGER);
        pool.writeInt(kind);
        int first = ALOAD_0 + (method.isStatic ? 0 : 1);
        int second = arguments > 1 ? first + 1 : ACONST_NULL;
        method.call = call(count++, arguments > 0 ? first : ACONST_NULL, second, event);
    }

    byte[] write() throws IOException {
        if (count > 0xffff) throw new IOException("too many constants");
        ByteArrayOutputStream result = new ByteArrayOutputStream(bytes.length + 512);
        DataOutputStream out = new DataOutputStream(result);
        out.write(bytes, 0, 8);
        out.writeShort(count);
        out.write(bytes, 10, poolEnd - 10);
        added.writeTo(out);
        int at = poolEnd;
        for (Method method : methods) {
            if (method.call == null) continue;
            out.write(bytes, at, method.code + 2 - at);
            byte[] code = code(method);
            out.writeInt(code.length);
            out.write(code);
            at = end(method.code);
        }
        out.write(bytes, at, bytes.length - at);
        return result.toByteArray();
    }

    private int members(int at, List<Method> found) throws IOException {
        int left = u2(at);
        for (at += 2; left > 0; left--) {
            Method method = new Method();
            method.isStatic = (u2(at) & 8) != 0;
            method.name = text(at + 2);
            method.descriptor = text(at + 4);
            int[] attributes = attributes(at + 6);
            for (int attribute : attributes) {
                if (text(attribute).equals("Code")) readCode(method, attribute);
            }
            at = attributes.length == 0 ? at + 8 : end(attributes[attributes.length - 1]);
            found.add(method);
        }
        return at;
    }

    private void readCode(Method method, int code) throws IOException {
        method.code = code;
        int handlers = code + 14 + in.getInt(code + 10);
        // An operand may look like the instruction, which only shares more.
        for (int at = code + 14; at < handlers - 2; at++) {
            int index = (bytes[at] & 0xff) == PUTSTATIC ? u2(at + 1) : 0;
            method.writesStatic |= index > 0 && index < constants.length && bytes[constants[index]] == FIELD;
        }
        for (int table : attributes(handlers + 2 + 8 * u2(handlers))) {
            if (!text(table).equals("LineNumberTable")) continue;
            for (int at = table + 8; at < end(table); at += 4) method.lines.add(u2(at + 2));
        }
    }

    private byte[] code(Method method) throws IOException {
        ByteArrayOutputStream result = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(result);
        int length = in.getInt(method.code + 10), handlers = method.code + 14 + length;
        // A jump back to the start still fits, since both of its ends move.
        if (length + SHIFT > 0xffff) throw new IOException("too long a method");
        out.writeShort(Math.max(u2(method.code + 6), 3));
        out.writeShort(u2(method.code + 8));
        out.writeInt(length + SHIFT);
        out.write(method.call);
        out.write(bytes, method.code + 14, length + 2);
        int tables = handlers + 2 + 8 * u2(handlers);
        for (int at = handlers + 2; at < tables; at += 2) {
            boolean isType = (at - handlers) % 8 == 0; // after a handler's three places
            out.writeShort(u2(at) + (isType ? 0 : SHIFT));
        }
        out.writeShort(u2(tables));
        for (int table : attributes(tables)) {
            byte[] moved = moved(table);
            out.writeShort(u2(table));
            out.writeInt(moved.length);
            out.write(moved);
        }
        return result.toByteArray();
    }

    /** The JVM does not read the other tables of a method's code, such as its type annotations. */
    private byte[] moved(int table) throws IOException {
        String name = text(table);
        ByteBuffer copy = ByteBuffer.wrap(Arrays.copyOfRange(bytes, table + 6, end(table)));
        if (name.equals("StackMapTable")) return frames(copy);
        int step = name.equals("LineNumberTable") ? 4 : name.startsWith("LocalVariable") ? 10 : 0;
        for (int at = 2; step > 0 && at < copy.capacity(); at += step) {
            if (copy.getShort(at) != 0) shift(copy, at);
            else if (step == 10) shift(copy, at + 2); // a parameter, whose name a framework looks for at 0
        }
        return copy.array();
    }

    private static byte[] frames(ByteBuffer table) {
        for (int at = 2; at < table.capacity(); ) {
            int kind = table.get(at) & 0xff;
            if (kind >= 128 && kind < 247) throw new IllegalArgumentException("unknown frame");
            at += kind < 128 ? 1 : 3;
            if (kind == 255) {
                at = types(table, at + 2, table.getChar(at));
                at = types(table, at + 2, table.getChar(at));
            } else {
                at = types(table, at, kind > 251 ? kind - 251 : kind == 247 || (kind >= 64 && kind < 128) ? 1 : 0);
            }
        }
        if (table.capacity() == 2) return table.array();
        // Each frame's place is told from the one before it, so only the first moves. Its short form may not fit.
        int kind = table.get(2) & 0xff;
        if (kind >= 247) {
            shift(table, 3);
            return table.array();
        }
        ByteBuffer longer = ByteBuffer.allocate(table.capacity() + 2).putShort(table.getShort(0));
        longer.put((byte) (kind < 64 ? 251 : 247)).putShort((short) (kind % 64 + SHIFT));
        return longer.put(table.array(), 3, table.capacity() - 3).array();
    }

    /** Passes over verification types. That of an object under construction points at its {@code new}. */
    private static int types(ByteBuffer table, int at, int left) {
        for (; left > 0; left--) {
            if (table.get(at) == 8) shift(table, at + 1);
            at += table.get(at) >= 7 ? 3 : 1;
        }
        return at;
    }

    private static void shift(ByteBuffer table, int at) {
        table.putShort(at, (short) (table.getShort(at) + SHIFT));
    }

    /** The opcode 0 does nothing. */
    private static byte[] call(int constant, int first, int second, int target) {
        ByteBuffer code = ByteBuffer.allocate(SHIFT).put((byte) LDC_W).putShort((short) constant);
        return code.put((byte) first).put((byte) second).put((byte) INVOKESTATIC).putShort((short) target).array();
    }

    private int reference(String name, String descriptor) throws IOException {
        int first = count;
        for (String text : new String[] {"aftershock/Log", name, descriptor}) {
            pool.writeByte(UTF8);
            pool.writeUTF(text);
        }
        pool.writeByte(CLASS);
        pool.writeShort(first);
        pool.writeByte(NAME_AND_TYPE);
        pool.writeShort(first + 1);
        pool.writeShort(first + 2);
        pool.writeByte(METHOD);
        pool.writeShort(first + 3);
        pool.writeShort(first + 4);
        count += 6;
        return first + 5;
    }

    private int[] attributes(int at) {
        int[] starts = new int[u2(at)];
        for (int i = 0; i < starts.length; i++) starts[i] = i == 0 ? at + 2 : end(starts[i - 1]);
        return starts;
    }

    private int end(int attribute) {
        return attribute + 6 + in.getInt(attribute + 2);
    }

    private String text(int at) throws IOException {
        int start = constants[u2(at)] + 1;
        return new DataInputStream(new ByteArrayInputStream(bytes, start, bytes.length - start)).readUTF();
    }

    private int u2(int at) {
        return in.getChar(at);
    }
}
