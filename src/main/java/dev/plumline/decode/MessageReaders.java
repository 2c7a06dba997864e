package dev.plumline.decode;

import dev.plumline.config.SourceSpec;
import dev.plumline.config.TableSpec;
import dev.plumline.format.InputFile;
import dev.plumline.format.InputFile.Taker;
import dev.plumline.format.InputFile.Wanted;
import dev.plumline.format.MessageReader;
import dev.plumline.schema.Destination;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Routing;
import dev.plumline.schema.SourceTable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.util.List;
import java.util.Optional;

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
    return Formats.of(source)
        .cutter()
        .open(content, new InputFile(name, number, charset, source, wanted(InputFile.topic(name))));
  }

  private List<Wanted> wanted(String topic) {
    List<Feed> known = routing.planned(topic);
    if (!known.isEmpty()) {
      return known.stream().map(feed -> new FeedMapping(plan, feed).wanted()).toList();
    }
    return routing
        .of(
            new SourceTable(topic, null, null, null),
            (entry, source) ->
                Optional.of(new Destination(entry, source, plan.spelling(entry, source), false)))
        .stream()
        .map(destination -> unplanned(destination.entry()))
        .toList();
  }

  private static Wanted unplanned(TableSpec entry) {
    if (entry.template() && !entry.creates()) {
      return new Wanted(List.of(), List.of(), Taker.POSSIBLE);
    }
    List<String> key =
        entry.key().stream().map(entry::fieldOf).filter(field -> !field.startsWith("$")).toList();
    return new Wanted(entry.columns(), key, Taker.NEW);
  }
}
