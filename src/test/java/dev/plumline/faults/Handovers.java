package dev.plumline.faults;

import dev.plumline.testing.Postgres;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Rows that wait. In each batch a row takes a unique value, which its holder gives up only some
 * batches later.
 */
final class Handovers implements Changes {
  private static final int PAIRS = 40;
  private static final int DELAY = 12;

  private final Map<Integer, String> mails = new HashMap<>();
  private final Deque<Message> releases = new ArrayDeque<>();
  private int batches;

  @Override
  public String prepare(Postgres target) {
    target.execute(
        "CREATE TABLE accounts (id int, mail text UNIQUE)"
            + (target.server().greenplum() ? " DISTRIBUTED BY (mail)" : ""));
    return "- {name: accounts, key: id}\n";
  }

  @Override
  public List<Message> next(int size) {
    List<Message> messages = new ArrayList<>();
    int holder = batches++ % PAIRS;
    if (!mails.containsKey(holder)) {
      messages.add(give(holder, "first" + holder));
    }
    messages.add(give(PAIRS + holder, mails.get(holder)));
    releases.add(give(holder, "mail" + batches));
    if (releases.size() > DELAY) {
      messages.add(releases.remove());
    }
    return messages;
  }

  private Message give(int id, String mail) {
    mails.put(id, mail);
    return Message.of(
        "public.accounts", id, false, "{\"id\":%d,\"mail\":\"%s\"}".formatted(id, mail));
  }

  @Override
  public List<Message> last() {
    return List.copyOf(releases);
  }

  @Override
  public void assertLanded(Postgres target) {
    Changes.assertSame(
        "handed over",
        target.rows("SELECT id, mail FROM accounts"),
        mails.entrySet().stream().map(row -> row.getKey() + "|" + row.getValue()).toList());
  }
}
