package dev.plumline.format.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.plumline.change.Origin;
import dev.plumline.format.InputFile;
import dev.plumline.message.Message;
import dev.plumline.message.Message.Place;
import dev.plumline.message.Message.Unreadable;
import java.io.IOException;
import java.io.InputStream;
import java.io.PushbackInputStream;
import java.nio.charset.Charset;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** The file that is being cut: it places records, and words what is wrong with them. */
public final class TextFile {
  /** The unread part of the file, as UTF-8 and past any byte order mark. */
  public final ReadBuffer buffer;

  /** What its rows stand under, if it is CSV. */
  public Message.@Nullable Header header;

  private final InputFile file;
  private final String topic;
  private final String source;
  private final Charset charset;
  private final boolean transcoded;
  private long lastLine;
  private int part;

  public TextFile(InputStream content, InputFile file) throws IOException {
    this.file = file;
    topic = InputFile.topic(file.name());
    source = file.name() + ":";
    charset = file.charset();
    transcoded = !charset.equals(UTF_8);
    PushbackInputStream in = new PushbackInputStream(content, 4);
    byte[] start = in.readNBytes(4);
    in.unread(start);
    refuseOtherContent(HexFormat.of().formatHex(start));
    buffer = new ReadBuffer(transcoded ? new Transcoder(in, charset) : in);
    if (buffer.startsWith(0xEF, 0xBB, 0xBF)) {
      buffer.drop(3);
    }
  }

  /**
   * Names the cause where a file's first bytes, in hex, show that every record would be garbled.
   */
  private void refuseOtherContent(String start) throws UnreadableFileException {
    if (start.startsWith("1f8b")) {
      throw refusal("it is compressed with gzip; give it a name that ends in .gz");
    }
    if (start.equals("504b0304")) {
      throw refusal("it is a zip archive or a workbook, not text; unpack it or save it as text");
    }
    boolean wide = charset.name().contains("UTF-16") || charset.name().contains("UTF-32");
    if (transcoded && start.startsWith("efbbbf")) {
      throw wrongEncoding("UTF-8");
    }
    if (!wide && (start.startsWith("fffe") || start.startsWith("feff"))) {
      throw wrongEncoding("UTF-16");
    }
    if (!wide && start.matches("((?!00)..00){2}|(00(?!00)..){2}")) {
      throw wrongEncoding(start.startsWith("00") ? "UTF-16BE" : "UTF-16LE");
    }
  }

  private UnreadableFileException wrongEncoding(String actual) {
    return refusal(
        "it is %s, not %s; set source.encoding: %s".formatted(actual, charset.name(), actual));
  }

  /** The place of the next record, which starts on this line. */
  public Place place(long line) {
    part = line == lastLine ? part + 1 : 0;
    lastLine = line;
    return new Place(topic, file.number(), new Origin(source, line), part, 0, header);
  }

  public Message json(long line, byte[] text) {
    return transcoded && Transcoder.spoiled(text)
        ? undecodable(line, text)
        : new Message.Json(place(line), null, text);
  }

  public Unreadable unreadable(long line, String reason, byte[] text) {
    return new Unreadable(
        place(line),
        reason,
        transcoded && Transcoder.spoiled(text) ? Transcoder.original(text, charset) : text);
  }

  public Unreadable undecodable(long line, byte[] text) {
    return unreadable(line, "the record " + encodingAdvice(), text);
  }

  public Unreadable oversized(long line, byte[] head) {
    return Unreadable.oversized(place(line), head);
  }

  public String encodingAdvice() {
    return "is not valid " + charset.name() + "; set source.encoding to the file's encoding";
  }

  public UnreadableFileException refusal(String reason) {
    return new UnreadableFileException(file.name(), reason);
  }
}
