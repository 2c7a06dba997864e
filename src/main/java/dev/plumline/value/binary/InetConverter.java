package dev.plumline.value.binary;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.plumline.value.Ascii;
import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;
import dev.plumline.value.ColumnType;
import dev.plumline.value.Converter;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Comparator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** inet and cidr. Only literals are read, so no name is ever looked up. */
public final class InetConverter extends Converter {
  private static final Pattern V4 = Pattern.compile("\\d{1,3}(\\.\\d{1,3}){0,3}");
  private static final Pattern ADDRESS = Pattern.compile("([0-9a-f:.]{1,45})(?:/(\\d{1,3}))?");
  private static final Pattern TOO_MANY_DIGITS = Pattern.compile("\\w{5}|\\w{4}\\.|\\.\\w{4}");
  private static final Pattern ZERO_RUN = Pattern.compile("(?:^|:)0(?::0)+(?::|$)");

  private final boolean network;

  private record IpAddress(byte[] bytes, int prefix) {
    int bit(int index) {
      return (bytes[index / 8] >> (7 - index % 8)) & 1;
    }

    int width() {
      return 8 * bytes.length;
    }
  }

  public InetConverter(ColumnType type) {
    super("inet");
    network = type.name().equals("cidr");
  }

  @Override
  public boolean fromText(byte[] text, int from, int to, Bytes out) throws BadValueException {
    IpAddress address = parse(Ascii.folded(text, from, to));
    if (address == null || address.prefix() > address.width()) {
      throw new BadValueException("is not an IP address");
    }
    if (network
        && IntStream.range(address.prefix(), address.width()).anyMatch(i -> address.bit(i) == 1)) {
      throw new BadValueException(
          "has bits set to the right of its mask, which cidr does not allow");
    }
    out.append(format(address.bytes()));
    if (network || address.prefix() < address.width()) {
      out.append('/').appendDecimal(address.prefix());
    }
    return true;
  }

  private @Nullable IpAddress parse(String text) {
    Matcher parts = ADDRESS.matcher(text);
    if (!parts.matches()) {
      return null;
    }
    int prefix = parts.group(2) == null ? -1 : Integer.parseInt(parts.group(2));
    if (text.contains(":")) {
      byte[] bytes = v6(parts.group(1));
      return bytes == null || text.matches(".*/0.+")
          ? null
          : new IpAddress(bytes, prefix < 0 ? 128 : prefix);
    }
    byte[] given = v4(parts.group(1));
    if (given == null) {
      return null;
    }
    if (prefix < 0) {
      prefix = network ? classPrefix(given) : 32;
    }
    // An inet may leave out only the bytes that its mask does not cover.
    return !network && prefix / 8 > given.length
        ? null
        : new IpAddress(Arrays.copyOf(given, 4), prefix);
  }

  /** The mask of a network's class, widened to the bytes that are given. */
  private static int classPrefix(byte[] given) {
    int first = given[0] & 0xFF;
    if (first == 224 && given.length == 1) {
      return 4;
    }
    int bytes = first >= 240 ? 4 : first >= 224 ? 1 : first >= 192 ? 3 : first >= 128 ? 2 : 1;
    return 8 * Math.max(bytes, given.length);
  }

  private static byte @Nullable [] v4(String text) {
    if (!V4.matcher(text).matches()) {
      return null;
    }
    String[] parts = text.split("\\.", -1);
    byte[] bytes = new byte[parts.length];
    for (int i = 0; i < parts.length; i++) {
      int value = Integer.parseInt(parts[i]);
      if (value > 255) {
        return null;
      }
      bytes[i] = (byte) value;
    }
    return bytes;
  }

  private static byte @Nullable [] v6(String text) {
    try {
      // In brackets, a text is a literal or an error. Java gives ::ffff:1.2.3.4 as four bytes.
      byte[] bytes = InetAddress.getByName("[" + text + "]").getAddress();
      ByteBuffer full = ByteBuffer.allocate(16).putShort(10, (short) -1);
      return TOO_MANY_DIGITS.matcher(text).find()
          ? null
          : full.put(16 - bytes.length, bytes).array();
    } catch (UnknownHostException e) {
      return null;
    }
  }

  private static String format(byte[] bytes) {
    if (bytes.length == 4) {
      return IntStream.range(0, 4)
          .mapToObj(i -> Integer.toString(bytes[i] & 0xFF))
          .collect(joining("."));
    }
    String full =
        IntStream.range(0, 8)
            .mapToObj(i -> Integer.toHexString(ByteBuffer.wrap(bytes).getChar(2 * i)))
            .collect(joining(":"));
    return ZERO_RUN
        .matcher(full)
        .results()
        .max(Comparator.comparingInt(run -> run.group().replace(":", "").length()))
        .map(run -> full.substring(0, run.start()) + "::" + full.substring(run.end()))
        .orElse(full);
  }

  /** The family, the network's bits, its length, and then the address. */
  @Override
  public void sortKey(byte[] stored, int from, int to, Bytes out) {
    IpAddress address = requireNonNull(parse(Ascii.string(stored, from, to)));
    byte[] masked = new byte[address.bytes().length];
    for (int i = 0; i < address.prefix(); i++) {
      masked[i / 8] |= (byte) (address.bit(i) << (7 - i % 8));
    }
    out.append(masked.length).append(masked).append(address.prefix());
    out.append(address.bytes(), address.prefix() / 8, masked.length);
  }
}
