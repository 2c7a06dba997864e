package dev.plumline.decode;

import dev.plumline.config.TableSpec;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.Rejects;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Names;
import java.util.List;
import java.util.Optional;

/** Holds the key that a message names against its table's, which {@code evolve} never changes. */
final class SourceKey {
  private SourceKey() {}

  /** A warning, if the source tells rows apart that the table does not. */
  static Optional<String> doubt(Feed feed, Sample row) {
    TableSpec entry = feed.spec();
    if (!entry.alters()
        || !entry.key().isEmpty()
        || !feed.target().merges()
        || row.source().table() == null
        || !row.showsKey()) {
      return Optional.empty();
    }
    List<String> ours = feed.target().keyNames();
    List<String> theirs;
    try {
      theirs = row.keyFields();
    } catch (BadRecordException e) {
      return Optional.empty();
    }
    if (theirs.stream().allMatch(field -> Names.indexOf(ours, entry.columnOf(field)) >= 0)) {
      return Optional.empty();
    }
    return Optional.of(
        "its key is %s, and the source's is %s, so rows may replace each other; give the table the source's primary key and run plumline sync, or name the key that is meant in key"
            .formatted(
                Rejects.quoted(String.join(", ", ours)),
                Rejects.quoted(String.join(", ", theirs))));
  }
}
