package dev.plumline.db;

import dev.plumline.config.TargetSpec;
import dev.plumline.db.Wait.Notice;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The thread that looks after one job's waits in this process. It has a connection only while one
 * of them is long, and ends when the job has begun none for a while.
 */
final class WaitWatcher {
  private static final Logger LOG = LoggerFactory.getLogger(WaitWatcher.class);
  private static final Duration TICK = Duration.ofSeconds(1);
  private static final Duration REMINDER = Duration.ofSeconds(30);
  private static final Duration ANSWER = Duration.ofSeconds(10);
  private static final int IDLE_TICKS = 10;
  private static final Map<Waits, WaitWatcher> RUNNING = new HashMap<>();

  static volatile Consumer<String> console = line -> {};

  private final Waits job;
  private final Set<Wait> open = ConcurrentHashMap.newKeySet();
  private final Map<String, Instant> told = new HashMap<>();
  private final Thread thread = new Thread(this::watch, "plumline-waits");
  private volatile int idleTicks;
  private @Nullable Session session;
  private @Nullable WaitBoard board;

  private WaitWatcher(Waits job) {
    this.job = job;
  }

  static Wait begin(Waits job, String subject) {
    synchronized (RUNNING) {
      WaitWatcher watcher = RUNNING.get(job);
      if (watcher == null || !watcher.thread.isAlive()) {
        watcher = new WaitWatcher(job);
        RUNNING.put(job, watcher);
        watcher.thread.setDaemon(true);
        watcher.thread.start();
      }
      Wait wait = new Wait(watcher, subject);
      watcher.open.add(wait);
      watcher.idleTicks = 0;
      return wait;
    }
  }

  void end(Wait wait) {
    open.remove(wait);
  }

  /** Every task and every try tells the same, so a subject is only repeated now and then. */
  synchronized void tell(Notice notice) {
    Instant now = Instant.now();
    if (now.isAfter(told.getOrDefault(notice.subject(), Instant.EPOCH).plus(REMINDER))) {
      told.put(notice.subject(), now);
      LOG.warn("{}", notice.text());
      console.accept(notice.text());
    }
  }

  private void watch() {
    try {
      while (!retire()) {
        LockSupport.parkNanos(TICK.toNanos());
        look();
      }
    } finally {
      disconnect();
    }
  }

  private boolean retire() {
    synchronized (RUNNING) {
      idleTicks = open.isEmpty() ? idleTicks + 1 : 0;
      return idleTicks > IDLE_TICKS && RUNNING.remove(job, this);
    }
  }

  private void look() {
    List<Notice> notices = new ArrayList<>();
    Map<Wait, Integer> working = new HashMap<>();
    for (Wait wait : open) {
      if (wait.isDue()) {
        notices.add(wait.notice());
      }
      wait.backend().ifPresent(backend -> working.put(wait, backend));
    }
    // Before the target is asked, which may take a while.
    notices.forEach(this::tell);
    TargetSpec target = job.target();
    if (target == null || (notices.isEmpty() && working.isEmpty())) {
      disconnect();
      return;
    }
    try {
      if (session == null || board == null) {
        session = Session.openToWatch(target, ANSWER);
        board = new WaitBoard(session, target, job.job());
      }
      for (LockWait lock : board.locks(working.values())) {
        working.forEach(
            (wait, backend) -> {
              if (backend == lock.backend()) {
                notices.add(wait.notice(lock.subject(), lock.reason()));
              }
            });
      }
      notices.forEach(this::tell);
      board.post(longestOfEachSubject(notices));
    } catch (SQLException | RuntimeException e) {
      LOG.debug("The target cannot be told of a wait", e);
      disconnect();
      if (e instanceof SQLException error && Fault.unreachable(error)) {
        working.keySet().stream()
            .filter(open::contains)
            .forEach(wait -> tell(wait.notice(Database.SUBJECT, Fault.describe(error))));
      }
    }
  }

  static Collection<Notice> longestOfEachSubject(List<Notice> notices) {
    Map<String, Notice> longest = new LinkedHashMap<>();
    notices.stream()
        .sorted(Comparator.comparing(Notice::lasted).reversed())
        .forEach(notice -> longest.putIfAbsent(notice.subject(), notice));
    return longest.values();
  }

  private void disconnect() {
    if (session != null) {
      session.close();
    }
    session = null;
    board = null;
  }
}
