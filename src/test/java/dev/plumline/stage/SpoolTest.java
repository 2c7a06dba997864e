package dev.plumline.stage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.plumline.change.Cells;
import dev.plumline.change.Event;
import dev.plumline.change.Origin;
import dev.plumline.job.Launch;
import dev.plumline.schema.Plan;
import dev.plumline.testing.Job;
import dev.plumline.value.Bytes;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.nio.file.Path;
import java.util.Arrays;
import org.apache.flink.configuration.Configuration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** What waits on disk takes no memory. */
class SpoolTest {
  private static final int ROW_BYTES = 15 << 20;
  private static final byte[] NONE = {};

  @RegisterExtension final Job job = new Job();

  @Test
  void windowLeavesNoRowOnTheHeapOrInDirectMemory(@TempDir Path directory) throws Exception {
    job.db.execute("CREATE TABLE t (body text)");
    job.define(Job.FILES + "tables: [{name: t, mode: copy}]").feed("{}");
    Plan plan = Launch.prepare(job.spec(), new Configuration(), Job.AFRESH).plan();
    RowWindow window = new RowWindow(plan, plan.targets().get(0), null, 0);
    Reference<byte[]> row = addRow(window);
    byte[] text = window.text().slice(0, 1);
    long direct = directMemory();

    try (Spool spool = new Spool(directory)) {
      spool.keep(null, window);
      await()
          .until(
              () -> {
                System.gc();
                return row.refersTo(null);
              });

      assertThat(Arrays.mismatch(spool.next().window().text().slice(0, 1), text)).isNegative();
      assertThat(directMemory() - direct).isLessThan(ROW_BYTES / 2);
    }
  }

  private static Reference<byte[]> addRow(RowWindow window) {
    byte[] value = new byte[ROW_BYTES];
    for (int at = 0; at < value.length; at++) {
      value[at] = (byte) ('a' + at % 23);
    }
    Bytes cell = new Bytes();
    Cells.append(cell, 0, value, 0, value.length);
    byte[] cells = cell.toArray();
    window.append(new Event.Change(0, 0, false, NONE, NONE, 0, new Origin("f:", 1), 0, cells, 0));
    return new WeakReference<>(cells);
  }

  private static long directMemory() {
    return ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
        .filter(pool -> pool.getName().equals("direct"))
        .mapToLong(BufferPoolMXBean::getMemoryUsed)
        .sum();
  }
}
