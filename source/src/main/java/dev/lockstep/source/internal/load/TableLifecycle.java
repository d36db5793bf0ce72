package dev.lockstep.source.internal.load;

import static java.util.Objects.requireNonNull;

import dev.lockstep.sink.Resumption;
import dev.lockstep.source.internal.connector.Remedies;
import dev.lockstep.source.internal.connector.Session;
import dev.lockstep.source.internal.connector.SourceTable;
import dev.lockstep.source.internal.load.StoredTable.Flag;
import dev.lockstep.source.internal.transform.Mode;
import dev.lockstep.source.internal.transform.Replica;
import dev.lockstep.source.internal.transform.Shard;
import dev.lockstep.source.internal.transform.TableMapping;
import dev.lockstep.table.TableName;
import java.time.Instant;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes one source table through its {@link Phase}s. Nothing here touches another table. */
final class TableLifecycle {
  private static final Logger LOG = LoggerFactory.getLogger(TableLifecycle.class);
  private static final String ASKED = "It was asked to be loaded again.";

  final TableName name;
  final Targets targets;
  final Histories histories;
  final Settlement settlement = new Settlement();
  final Retries retries = new Retries();

  private final Context context;
  private final Set<Flag> flags = EnumSet.noneOf(Flag.class);
  private Phase phase = Phase.WAITING;
  private String reason = "";
  private @Nullable Replica replica;

  /** Its description before a request took its replica. */
  private @Nullable SourceTable lastSeen;

  private @Nullable Replica earlier;
  private Session.Size size = Session.Size.NONE;
  private @Nullable TableStream stream;
  private @Nullable Load load;

  /** The serial whose landing its phase waits for. */
  private long awaited;

  /** A target whose changes the sink has not taken. */
  record Refused(TableName target, Resumption.Refusal refusal) {}

  TableLifecycle(Context context, TableName name) {
    this.context = context;
    this.name = name;
    targets = new Targets(context, this);
    histories = new Histories(context, this);
  }

  Phase phase() {
    return phase;
  }

  boolean is(Flag flag) {
    return flags.contains(flag);
  }

  Replica replica() {
    return requireNonNull(replica);
  }

  /** See {@link StoredTable#earlier}. */
  @Nullable Replica earlier() {
    return earlier;
  }

  /** By the pipeline file as it is now. */
  TableMapping mapping() {
    return context.settings.selection().mappingFor(name);
  }

  /** The last that it has followed the log by, if there is one. */
  @Nullable SourceTable description() {
    return replica == null ? null : replica.table();
  }

  /**
   * Upserts cannot reconcile a table without a key, so it takes only what its copy does not see.
   */
  boolean copiesOneState() {
    return context.copies() && replica().whole() && (!replica().isKeyed() || is(Flag.ONE_STATE));
  }

  void set(Flag flag, boolean on) {
    if (on ? flags.add(flag) : flags.remove(flag)) {
      context.journal.record(this);
    }
  }

  /** Null unless it follows the log. */
  @Nullable TableStream stream() {
    return stream;
  }

  /** Null from its release on. */
  @Nullable Load load() {
    return load;
  }

  /** For a table that the pipeline has not known. */
  void admit(List<TableName> own) {
    if (phase == Phase.STOPPED) {
      targets.forget();
    }
    targets.claim(own, target -> context.followsAll() && context.hasWritten(target));
    earlier = targets.departed();
    flags.add(Flag.LOADING);
    enter(Phase.WAITING, "It is loaded for the first time.");
  }

  /** For a table that can have no lake tables. */
  void exclude(String why) {
    notReady(why, /* mayPass= */ false);
  }

  /** Goes on from a commit. {@code own} are its lake tables by the pipeline file as it is now. */
  void restore(
      StoredTable stored, List<TableName> own, Session.Size now, @Nullable Refused refused) {
    context.settings.selection().learn(name, stored.renames());
    flags.addAll(stored.flags());
    phase = stored.phase();
    reason = stored.reason();
    replica = stored.replica();
    earlier = stored.earlier();
    size = now;
    targets.claim(
        own,
        target ->
            stored.replaced().contains(target)
                || (!is(Flag.LOADING) && context.hasWritten(target)));
    boolean follows = replica != null && phase != Phase.WAITING && phase != Phase.STOPPED;
    if (replica != null && !context.settings.selection().stillHas(name, replica.mapping())) {
      startOver("The pipeline file has changed for it.", follows && keepsFollowing());
    } else if (is(Flag.RULED_OUT) && context.followsAll()) {
      startOver("The pipeline's schema.change.behavior has changed.", false);
    } else if (follows && refused != null) {
      stopFor(refused.target(), refused.refusal());
    } else if (follows) {
      resume(stored);
    } else {
      context.outOfStep.add(this);
    }
  }

  /** A user wants it loaded, whatever that loses. */
  void request() {
    targets.replaceAll();
    if (stream != null && keepsFollowing()) {
      flags.add(Flag.ASKED);
      context.dispatcher.remove(this);
      enter(phase == Phase.LIVE ? Phase.CATCHING_UP : phase, ASKED);
    } else {
      startOver(ASKED, false);
    }
  }

  /** Its next load is released together with the others that are told this. */
  void goTogether() {
    if (!targets.all().isEmpty()) {
      flags.add(Flag.TOGETHER);
    }
  }

  /** Its rows have changed in a way that the log does not show. The cause follows its name. */
  void reload(String cause) {
    String said = "Source table %s %s".formatted(name, cause);
    if (is(Flag.LOADING) && !replica().whole() && context.copies()) {
      stop(said + " after the position that the pipeline was to start from.", Flag.NEEDS_REQUEST);
    } else if (!is(Flag.LOADING) && !context.followsAll()) {
      ruleOut(cause + ", and only a new load can follow that");
    } else {
      loadAgain(said + (context.copies() ? ", so it is loaded again." : "."));
    }
  }

  void loadAgain(String why) {
    breakOff();
    enter(Phase.WAITING, why);
  }

  /** The same for a load that has not failed, and so need not wait. */
  void copyAgain() {
    abandon();
    startLoading();
    enter(Phase.WAITING, reason);
  }

  /** Stops at a change that {@code schema.change.behavior} does not allow. */
  void ruleOut(String change) {
    stop(
        "Source table %s %s. The pipeline's schema.change.behavior is %s: set it to evolve."
            .formatted(
                name, change, context.settings.schemaChanges().name().toLowerCase(Locale.ROOT)),
        Flag.RULED_OUT);
  }

  /** Stops at something that a later load may get past. The message has the cure. */
  void fail(String message) {
    if (is(Flag.LOADING) || context.followsAll()) {
      breakOff();
      flags.remove(Flag.TOGETHER);
      enter(Phase.STOPPED, message);
    } else {
      stop(message, Flag.RULED_OUT);
    }
  }

  /** Takes the refusal of a target that a commit shows. */
  void refused(TableName target, Resumption.Refusal refusal) {
    if (targets.mayHaveAbandoned(target)) {
      return;
    }
    histories.drop(target);
    targets.abandon(target);
    if (phase == Phase.LEAVING) {
      // Its drop was refused too. The next load finds it missing, and makes up for that.
      loadAgain(refusal.reason());
    } else if (stream != null) {
      stopFor(target, refusal);
    }
  }

  private void stopFor(TableName target, Resumption.Refusal refusal) {
    if (refusal.conflict() && !is(Flag.LOADING)) {
      // A load would replace what is in the way, which may be another writer's.
      stop(refusal.reason(), Flag.NEEDS_REQUEST);
    } else if (refusal.conflict()
        && (Shard.isAlias(target) || mapping().histories().contains(target))) {
      fail(
          refusal.reason()
              + " No load replaces a history or other shards, so drop that table if it is in the"
              + " way.");
    } else {
      fail(refusal.reason());
    }
  }

  /** Whether the source may be made ready for its next load. */
  boolean isDue() {
    return (phase == Phase.WAITING || phase == Phase.STOPPED)
        && !is(Flag.RULED_OUT)
        && !is(Flag.NEEDS_REQUEST)
        && retries.loads.isOver(context.now())
        && retries.looks.isOver(context.now())
        && !targets.isAbandoningAHistory()
        && !context.dispatcher.isCopying(this)
        && !context.cascades.awaitsParent(this);
  }

  /** The source could not be made ready for it. */
  void notReady(String why, boolean mayPass) {
    if (retries.lookFailed(context.now()) || !mayPass) {
      flags.remove(Flag.TOGETHER);
    }
    if (!why.equals(reason)) {
      enter(mayPass ? phase : Phase.STOPPED, why);
    }
  }

  /** Puts its lake tables on hold. Without {@code whole} no rows are copied. */
  void beginLoad(Work.Ready ready, String start, boolean whole) {
    SourceTable before = replica == null ? lastSeen : replica.table();
    if (before != null) {
      learnRenames(mapping().suspecting(before, ready.table()));
    }
    Replica next = Replica.of(ready.table(), mapping(), ready.partitionBytes(), whole);
    if (replica != null && replica.rescues()) {
      next = next.rescuing();
    }
    // Without a key, nothing could tell the rows that a lake table has from the copied ones.
    if (whole && !next.isKeyed()) {
      targets.replaceAll();
    }
    abandon();
    if (isKeptFrom(next)) {
      return;
    }
    targets.hold(next);
    replica = next;
    size = ready.size();
    histories.beginLoad(earlier);
    retries.looks.reset();
    set(Flag.UNRECONCILED, next.mode() != Mode.MIRROR);
    set(Flag.AHEAD, !is(Flag.GONE));
    if (next.mapping().hidesKeyOf(ready.table())) {
      flags.add(Flag.ONE_STATE);
    }
    boolean copies = whole && context.copies();
    enter(
        copies ? Phase.COPYING : Phase.CATCHING_UP,
        phase == Phase.STOPPED ? "It is tried again. " + reason : reason);
    follow(new StoredTable.Progress(start, ready.size(), null, List.of(), 0, !copies), whole);
  }

  /** Begins a load whose rows the log brings. It is released together with others of that kind. */
  void loadFromLog(Work.Ready ready, boolean whole) {
    phase = Phase.WAITING;
    reason = "Its rows are read from the log.";
    beginLoad(ready, "", whole);
    set(Flag.TOGETHER, stream != null);
  }

  /** The load whose next range may be copied now: its hold has landed, and it need not wait. */
  @Nullable Load loadToCopy() {
    long defined = Math.max(awaited, replica().isShard() ? context.merged.definedAt() : 0);
    return context.journal.hasLanded(defined) && retries.looks.isOver(context.now()) ? load : null;
  }

  /** Its copy goes on, or is over, only once all that it has emitted has landed. */
  void awaitLanding() {
    awaited = context.journal.record(this);
    context.wantsCommit |= phase == Phase.COPYING;
  }

  /** Writers fill gaps from rows that have landed, so a copy is over only once all of it has. */
  void advance() {
    if (is(Flag.ASKED) && stream != null && !context.dispatcher.isCopying(this)) {
      boolean together = is(Flag.TOGETHER);
      startOver(ASKED, true);
      set(Flag.TOGETHER, together && stream != null);
    } else if (phase == Phase.COPYING
        && requireNonNull(load).isComplete()
        && context.journal.hasLanded(awaited)) {
      enter(Phase.CATCHING_UP, reason);
    }
  }

  /** Keeps it out of step until the log has passed the present. The cause follows its name. */
  void unsettle(String cause, boolean ahead) {
    settlement.reset();
    set(Flag.AHEAD, ahead || is(Flag.AHEAD));
    if (phase == Phase.LIVE) {
      enter(
          Phase.CATCHING_UP,
          "Source table %s %s. It is live again once the log has passed that."
              .formatted(name, cause));
    }
  }

  /** The log has passed all that it was ahead of. */
  void settle() {
    flags.remove(Flag.AHEAD);
    settlement.reach();
  }

  void release() {
    boolean gone = is(Flag.GONE);
    context.wantsCommit |= is(Flag.LOADING);
    targets.release(replica());
    histories.release();
    flags.clear();
    retries.loads.reset();
    load = null;
    earlier = null;
    enter(Phase.LIVE, "");
    if (gone) {
      targets.drop();
      targets.depart(replica());
      leave();
    }
  }

  /** Stores what a mapping knows of the columns that it withholds. */
  void learnRenames(TableMapping mapping) {
    context.settings.selection().learn(name, mapping.shaping().renames());
    context.journal.record(this);
  }

  void become(Replica next) {
    replica = next;
    context.journal.record(this);
    if (phase == Phase.COPYING) {
      awaitLanding();
    }
    requireNonNull(stream).changed();
  }

  /** The source has dropped it. */
  void dropped() {
    if (is(Flag.LOADING)) {
      reload("was dropped");
    } else if (context.settings.schemaChanges() == SourceSettings.SchemaChanges.EXCEPTION) {
      ruleOut("was dropped");
    } else if (context.followsAll() || is(Flag.AHEAD)) {
      missing(requireNonNull(context.position));
    } else {
      release();
      leave();
    }
  }

  /** The source does not have it at a position. */
  void missing(String position) {
    if (context.followsAll()
        && earlier != null
        && mapping().mode() != Mode.MIRROR
        && mapping().fits(earlier.table())) {
      // It is loaded as an empty table, which finds each of its rows to be deleted.
      flags.add(Flag.GONE);
      targets.replaceAll();
      beginLoad(new Work.Ready(earlier.table(), Session.Size.NONE, 0), position, false);
      return;
    }
    unfollow();
    targets.all().forEach(targets::abandon);
    if (context.followsAll()) {
      targets.drop();
    }
    leave();
  }

  boolean hasLeft() {
    return phase == Phase.LEAVING && context.journal.hasLanded(awaited);
  }

  void writeState(Instant rightAsOf) {
    if (phase == Phase.LEAVING) {
      targets.forget();
      return;
    }
    targets.store(
        new StoredTable(
            name,
            phase,
            reason,
            new TreeSet<>(flags),
            targets.replaced(),
            replica,
            earlier,
            load == null ? null : load.stored(),
            stream == null ? List.of() : stream.scopes.pending,
            stream == null ? Map.of() : stream.writer.rescued,
            context.settings.selection().renames().getOrDefault(name, Map.of()),
            context.journal.nextSerial()),
        rightAsOf,
        load != null ? load.percent() : phase == Phase.WAITING ? 0 : 100);
  }

  /** Stops it if a lake table cannot take a load. */
  private boolean isKeptFrom(Replica next) {
    TableName merged = targets.keyedOtherwise(next).orElse(null);
    TableName joined = next.whole() && next.rowsMove() ? targets.joined().orElse(null) : null;
    if (merged != null) {
      notReady(
          "Source table %s has another key or partition than the other shards of %s. Give all the same, with primary-keys and text-columns if need be, or route it elsewhere."
              .formatted(name, merged),
          false);
    } else if (joined != null) {
      stop(
          "The lake has %s already, whose rows a load of %s would not find in other partitions."
              .formatted(joined, name),
          Flag.NEEDS_REQUEST);
    }
    return merged != null || joined != null;
  }

  /** Whether a new load should begin at the log's position, so that its history misses nothing. */
  private boolean keepsFollowing() {
    return context.position != null
        && context.copies()
        && !is(Flag.GONE)
        && replica().mode() == Mode.HISTORY
        && mapping().mode() == Mode.HISTORY
        && mapping().fits(replica().table());
  }

  /**
   * With a description that holds at the log's position. A partitioned lake table keeps its
   * buckets.
   */
  private void loadFromHere(SourceTable known) {
    beginLoad(
        new Work.Ready(known, size, mapping().partition().isEmpty() ? size.bytes() : 0),
        requireNonNull(context.position),
        true);
  }

  private void resume(StoredTable stored) {
    replica = replica().grownFor(mapping(), size.bytes());
    StoredTable.Progress progress = stored.load();
    // A spool has gone with its attempt, and so has the one state that was being copied.
    if (is(Flag.SPOOLED) || (progress != null && !progress.complete() && copiesOneState())) {
      copyAgain();
      if (keepsFollowing() && replica().whole()) {
        loadFromHere(replica().table());
      }
      return;
    }
    histories.resume();
    follow(progress, false);
    if (progress != null && progress.complete() && phase == Phase.COPYING) {
      enter(Phase.CATCHING_UP, reason);
    }
    requireNonNull(stream).restore(stored);
  }

  /**
   * Follows the log, and copies what a load has left. With {@code fresh}, the load has only begun.
   */
  private void follow(StoredTable.@Nullable Progress progress, boolean fresh) {
    load =
        progress == null
            ? null
            : new Load(progress, copiesOneState(), context.settings.chunkRows());
    stream = new TableStream(context, this, fresh);
    stream.open();
    settlement.reset();
    if (!is(Flag.GONE)) {
      context.effects.follow(replica().table(), progress == null ? null : progress.start());
    }
    if (load != null && !load.isComplete()) {
      context.dispatcher.add(this);
    }
    if (phase != Phase.LIVE) {
      context.outOfStep.add(this);
    }
  }

  /**
   * Forgets its replica and all that has held it up. Its load begins {@code atOnce}, or else when
   * the source is ready.
   */
  private void startOver(String why, boolean atOnce) {
    abandon();
    startLoading();
    flags.retainAll(Set.of(Flag.LOADING));
    retries.loads.reset();
    retries.looks.reset();
    lastSeen = replica == null ? lastSeen : replica.table();
    replica = null;
    enter(Phase.WAITING, why);
    if (atOnce) {
      loadFromHere(requireNonNull(lastSeen));
    }
  }

  private void stop(String message, Flag until) {
    breakOff();
    flags.remove(Flag.TOGETHER);
    flags.add(until);
    enter(
        Phase.STOPPED,
        context.copies()
            ? message + " To replace its rows by the source's, " + Remedies.reload(name)
            : message + " To allow that its rows are replaced, " + Remedies.reload(name));
  }

  /** Gives up its hold. A load that has failed makes the next one wait. */
  private void breakOff() {
    abandon();
    flags.remove(Flag.GONE);
    if (!startLoading() && retries.loadFailed(context.now())) {
      flags.remove(Flag.TOGETHER);
    }
  }

  /** Returns false if it was loading already. */
  private boolean startLoading() {
    earlier = is(Flag.LOADING) ? earlier : replica;
    return flags.add(Flag.LOADING);
  }

  private void abandon() {
    unfollow();
    targets.abandonCopies();
  }

  private void leave() {
    unfollow();
    targets.all().forEach(histories::drop);
    flags.remove(Flag.TOGETHER);
    enter(Phase.LEAVING, "");
  }

  private void unfollow() {
    context.effects.unfollow(name);
    context.dispatcher.remove(this);
    settlement.reset();
    if (stream != null) {
      stream.close();
    }
    flags.remove(Flag.ASKED);
    flags.remove(Flag.SPOOLED);
    stream = null;
    load = null;
  }

  /** Without a copier, only a person can start the load that a table waits for. */
  private void enter(Phase next, String why) {
    if (!context.copies() && (next == Phase.WAITING || next == Phase.STOPPED)) {
      flags.remove(Flag.TOGETHER);
      record(Phase.STOPPED, why + " To load it, " + context.settings.connector().howToReload(name));
    } else {
      record(next, why);
    }
  }

  private void record(Phase next, String why) {
    if (!why.isEmpty() && !why.equals(reason)) {
      LOG.info("Table {} is {}. {}", name, next, why);
    }
    phase = next;
    reason = why;
    awaitLanding();
    if (next == Phase.LIVE) {
      context.outOfStep.remove(this);
    } else {
      context.outOfStep.add(this);
    }
  }
}
