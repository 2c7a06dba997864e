package dev.plumline.schema;

import dev.plumline.config.JobSpec;
import dev.plumline.config.SourceSpec;
import dev.plumline.db.Server;
import dev.plumline.value.Converter;
import dev.plumline.value.ParseOptions;
import java.io.Serializable;
import java.util.List;

/**
 * A job joined to its target: all that the operators need to know. A feed's number is its place in
 * {@code feeds}, where parents come before their children. Numbers hold for one run only; what is
 * stored goes by name.
 */
public record Plan(JobSpec job, Server server, List<Feed> feeds) implements Serializable {
  public boolean bounded() {
    return job.source().input().bounded();
  }

  /** In the order of their feeds. */
  public List<Target> targets() {
    return feeds.stream().map(Feed::target).toList();
  }

  /** How a feed's records write the values of a column. */
  public ParseOptions parseOptions(Feed feed, Column column) {
    String own = feed.spec().dateFormats().get(column.name());
    return parseOptions(own == null ? job.source().dateFormats() : List.of(own));
  }

  /** The converter of a column's stored values, which no feed's settings change. */
  public Converter converter(Column column) {
    return Converters.of(column.type(), parseOptions(List.of()));
  }

  private ParseOptions parseOptions(List<String> dateFormats) {
    SourceSpec source = job.source();
    return new ParseOptions(
        source.timeZone(),
        dateFormats,
        source.csv().decimalComma(),
        server.encoding(),
        server.version());
  }
}
