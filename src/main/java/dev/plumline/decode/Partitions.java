package dev.plumline.decode;

import dev.plumline.message.BadRecordException;
import dev.plumline.message.Envelope;
import dev.plumline.schema.SourceTable;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Gives the records of a source's partition the name of its root. An answer is kept, so a partition
 * that is dropped while its last records are on their way still has its root.
 */
final class Partitions {
  private static final int MOST_REMEMBERED = 20_000;

  private final Shapes shapes;

  /** The least recently used first. */
  private final Map<SourceTable, SourceTable> roots = new LinkedHashMap<>(16, 0.75f, true);

  Partitions(Shapes shapes) {
    this.shapes = shapes;
  }

  /** The very same envelope, unless it is a partition's. */
  Envelope rooted(Envelope envelope) {
    if (envelope.table() == null) {
      return envelope;
    }
    SourceTable named =
        new SourceTable("", envelope.database(), envelope.schema(), envelope.table());
    SourceTable root = roots.get(named);
    if (root == null) {
      root = shapes.root(named);
      remember(named, root);
    }
    return root.equals(named)
        ? envelope
        : new Envelope(
            root.database(), root.schema(), root.table(), envelope.millis(), envelope.edits());
  }

  private void remember(SourceTable named, SourceTable root) {
    if (roots.size() == MOST_REMEMBERED) {
      roots.remove(roots.keySet().iterator().next());
    }
    // No real name is long, and a record's may be as long as the record.
    if (named.toString().length() < 1024) {
      roots.put(named, root);
    }
  }

  /** Whether it is the truncate of a partition, which must not empty its root's table. */
  static boolean truncatesPart(Envelope said, Envelope rooted) {
    return said.edits().get(0).op() == Envelope.Op.TRUNCATE && !said.equals(rooted);
  }

  static BadRecordException truncated(Envelope partition) {
    return new BadRecordException(
        "the source's partition %s was truncated, and its rows cannot be told from those of other partitions; run plumline sync"
            .formatted(partition.table()));
  }
}
