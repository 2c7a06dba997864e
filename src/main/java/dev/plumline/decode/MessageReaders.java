package dev.plumline.decode;

import dev.plumline.config.SourceSpec;
import dev.plumline.format.InputFile;
import dev.plumline.format.MessageReader;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Routing;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.util.List;

/** Opens files for cutting into records, in a job's format and encoding. */
public final class MessageReaders {
  private final Plan plan;
  private final Charset charset;
  private final Routing routing;

  public MessageReaders(Plan plan, Charset charset) {
    this.plan = plan;
    this.charset = charset;
    this.routing = new Routing(plan);
  }

  /**
   * Starts on a file. Closing the reader closes the stream.
   *
   * @param name what origins call the file
   * @param number the file's number in source order
   * @throws IOException if the file's start shows that none of it can be read
   */
  public MessageReader open(InputStream content, String name, long number) throws IOException {
    SourceSpec source = plan.job().source();
    List<InputFile.Wanted> wanted =
        routing.planned(InputFile.topic(name)).stream()
            .map(feed -> new FeedMapping(plan, feed).wanted())
            .toList();
    return Formats.of(source)
        .cutter()
        .open(content, new InputFile(name, number, charset, source, wanted));
  }
}
