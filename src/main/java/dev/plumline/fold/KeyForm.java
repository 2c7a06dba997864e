package dev.plumline.fold;

import dev.plumline.db.Fingerprint;
import dev.plumline.decode.FeedMapping;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Plan;
import java.util.List;

/**
 * How a feed's keys and versions are written. Those of different forms cannot be compared.
 *
 * @param key its columns, each with the family of its type; empty unless the table is merged
 * @param order the same for {@code order-by}
 */
public record KeyForm(List<String> key, String order) {
  public static KeyForm of(Plan plan, Feed feed) {
    return new KeyForm(
        feed.target().keyColumns().stream()
            .map(column -> column.name() + " (" + plan.converter(feed, column).family() + ")")
            .toList(),
        feed.target().merges() ? new FeedMapping(plan, feed).orderFamily() : "");
  }

  public long fingerprint() {
    return Fingerprint.of(String.join(", ", key) + "\n" + order);
  }
}
