package dev.plumline.change;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.plumline.change.Event.Change;
import dev.plumline.change.Event.Reached;
import dev.plumline.change.Event.Reject;
import dev.plumline.change.Event.Tally;
import dev.plumline.flink.StreamType;
import dev.plumline.value.Bytes;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.apache.commons.lang3.SerializationUtils;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

/**
 * Carries events from the readers to the fold. Changes are nearly all of them, and are packed by
 * hand.
 */
final class EventCodec implements StreamType.Codec<Event> {
  private static final int UPSERT = 0;
  private static final int DELETE = 1;
  private static final int REJECT = 2;
  private static final int TALLY = 3;
  private static final int REACHED = 4;
  private static final int ADDRESSED = 5;
  private static final int RESHAPED = 6;
  private static final int TRUNCATE = 7;
  private static final int MARKER = 8;
  private static final int SETTLED = 9;
  private static final int KNOWN_SOURCES = 1024;
  private static final StoredJson<Reject> REJECTS = new StoredJson<>("A reject", Reject.class);
  private static final StoredJson<Tally> TALLIES = new StoredJson<>("A tally", Tally.class);
  private static final StoredJson<Reached> POSITIONS =
      new StoredJson<>("A position", Reached.class);

  private static final StoredJson<Event.Settled> SETTLEMENTS =
      new StoredJson<>("A settled marker", Event.Settled.class);

  private final Bytes head = new Bytes();
  private final ByteReader reader = new ByteReader();
  private final Map<String, String> sources = new HashMap<>();
  private byte[] received = new byte[256];
  private String source = "";
  private byte[] sourceBytes = new byte[0];

  @Override
  public void write(Event event, DataOutputView out) throws IOException {
    if (event instanceof Change change) {
      out.write(change.delete() ? DELETE : UPSERT);
      write(change, out);
    } else if (event instanceof Reject reject) {
      out.write(REJECT);
      REJECTS.write(reject, out);
    } else if (event instanceof Event.Addressed addressed) {
      out.write(ADDRESSED);
      out.writeInt(addressed.receiver());
      out.writeInt(addressed.receivers());
      write(addressed.event(), out);
    } else if (event instanceof Event.Reshaped reshaped) {
      out.write(RESHAPED);
      out.writeInt(reshaped.table());
      BytePrimitiveArraySerializer.INSTANCE.serialize(
          SerializationUtils.serialize(reshaped.feed()), out);
    } else if (event instanceof Event.Truncate truncate) {
      out.write(TRUNCATE);
      write(truncate.delete(), out);
    } else if (event instanceof Event.Marker marker) {
      out.write(MARKER);
      out.writeLong(marker.note());
      write((Event) marker.change(), out);
      out.writeBoolean(marker.ordered());
      out.writeBoolean(marker.complete());
    } else if (event instanceof Event.Settled settled) {
      out.write(SETTLED);
      SETTLEMENTS.write(settled, out);
    } else if (event instanceof Reached reached) {
      out.write(REACHED);
      POSITIONS.write(reached, out);
    } else {
      out.write(TALLY);
      TALLIES.write((Tally) event, out);
    }
  }

  private void write(Change change, DataOutputView out) throws IOException {
    if (!change.origin().source().equals(source)) {
      source = change.origin().source();
      sourceBytes = source.getBytes(UTF_8);
    }
    head.truncate(0);
    head.appendSized(sourceBytes, 0, sourceBytes.length)
        .appendVarint(change.table())
        .appendSized(change.key(), 0, change.key().length)
        .appendSized(change.order(), 0, change.order().length)
        .appendVarint(change.file() + 1)
        .appendVarint(change.origin().number())
        .appendVarint(change.part())
        .appendVarint(change.millis())
        .appendVarint(change.cells().length);
    out.writeLong(change.keyspace());
    out.writeInt(head.length());
    out.write(head.array(), 0, head.length());
    out.write(change.cells());
  }

  @Override
  public Event read(DataInputView in) throws IOException {
    int kind = in.readByte();
    return switch (kind) {
      case REJECT -> REJECTS.read(in);
      case TALLY -> TALLIES.read(in);
      case ADDRESSED -> new Event.Addressed(in.readInt(), in.readInt(), read(in));
      case RESHAPED ->
          new Event.Reshaped(
              in.readInt(),
              SerializationUtils.deserialize(
                  BytePrimitiveArraySerializer.INSTANCE.deserialize(in)));
      case TRUNCATE -> new Event.Truncate(readChange(true, in));
      case MARKER ->
          new Event.Marker(in.readLong(), (Change) read(in), in.readBoolean(), in.readBoolean());
      case SETTLED -> SETTLEMENTS.read(in);
      case REACHED -> POSITIONS.read(in);
      default -> readChange(kind == DELETE, in);
    };
  }

  private Change readChange(boolean delete, DataInputView in) throws IOException {
    long keyspace = in.readLong();
    int length = in.readInt();
    if (length > received.length) {
      received = new byte[length];
    }
    in.readFully(received, 0, length);
    readSource(reader.over(received).varintAsInt());
    int table = reader.varintAsInt();
    byte[] key = reader.sized();
    byte[] order = reader.sized();
    long file = reader.varint() - 1;
    Origin origin = new Origin(source, reader.varint());
    int part = reader.varintAsInt();
    long millis = reader.varint();
    byte[] cells = new byte[reader.varintAsInt()];
    in.readFully(cells);
    return new Change(table, keyspace, delete, key, order, file, origin, part, cells, millis);
  }

  /** The fold keeps each key's source, so that equal names must be one string. */
  private void readSource(int length) {
    int from = reader.skip(length);
    if (!Arrays.equals(received, from, from + length, sourceBytes, 0, sourceBytes.length)) {
      if (sources.size() >= KNOWN_SOURCES) {
        sources.clear();
      }
      sourceBytes = Arrays.copyOfRange(received, from, from + length);
      source = sources.computeIfAbsent(new String(sourceBytes, UTF_8), name -> name);
    }
  }
}
