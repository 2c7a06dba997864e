package dev.plumline.format;

import dev.plumline.config.SourceSpec;
import dev.plumline.decode.Router;
import dev.plumline.format.csv.CsvHeader;
import dev.plumline.format.csv.CsvRows;
import dev.plumline.format.json.JsonDocuments;
import dev.plumline.format.json.JsonLines;
import dev.plumline.format.text.ReadBuffer;
import dev.plumline.format.text.TextFile;
import dev.plumline.format.text.UnreadableFileException;
import dev.plumline.message.Message;
import dev.plumline.message.Rejects;
import dev.plumline.schema.Plan;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.util.Arrays;
import java.util.List;

/** Opens files for cutting into records, in a job's format and encoding. */
public final class MessageReaders {
  private final Plan plan;
  private final Charset charset;
  private final Router router;

  public MessageReaders(Plan plan, Charset charset) {
    this.plan = plan;
    this.charset = charset;
    this.router = new Router(plan);
  }

  /**
   * Starts on a file. Closing the reader closes the stream.
   *
   * @param name what origins call the file
   * @param number the file's number in source order
   * @throws UnreadableFileException if the file's start shows that none of it can be read
   */
  public MessageReader open(InputStream content, String name, long number) throws IOException {
    TextFile file = new TextFile(name, number, charset);
    ReadBuffer window = file.open(content);
    SourceSpec source = plan.job().source();
    if (source.format() != SourceSpec.Format.CSV) {
      return JsonDocuments.recognises(window)
          ? new JsonDocuments(file, window)
          : new JsonLines(file, window);
    }
    List<CsvHeader.Wanted> tables =
        source.csv().header()
            ? Arrays.stream(router.route(file.topic(), null))
                .mapToObj(plan.feeds()::get)
                .map(CsvHeader.Wanted::by)
                .toList()
            : List.of();
    return new CsvRows(file, window, source.csv(), tables);
  }

  /** What stands for a record past the size limit: the start of its text. */
  public static Message.Unreadable oversized(Message.Place place, byte[] text) {
    return new Message.Unreadable(
        place, "the record is larger than the limit of 16 MiB", Rejects.head(text));
  }
}
