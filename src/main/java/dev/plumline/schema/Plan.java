package dev.plumline.schema;

import dev.plumline.config.JobSpec;
import dev.plumline.db.Server;
import dev.plumline.value.Converter;
import dev.plumline.value.ParseOptions;
import java.io.Serializable;
import java.time.ZoneId;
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

  /** A converter for the values of a column as a feed's records write them. */
  public Converter converter(Feed feed, Column column) {
    String own = feed.spec().dateFormats().get(column.name());
    return converter(column, own == null ? job.source().dateFormats() : List.of(own));
  }

  /** The converter of a column's stored values, which no feed's settings change. */
  public Converter converter(Column column) {
    return converter(column, List.of());
  }

  private Converter converter(Column column, List<String> dateFormats) {
    ZoneId zone = job.source().timeZone();
    boolean comma = job.source().csv().decimalComma();
    var options = new ParseOptions(zone, dateFormats, comma, server.encoding(), server.version());
    return Converters.of(column.type(), options);
  }
}
