package dev.lockstep.mirror.internal;

import dev.lockstep.committer.internal.state.TableEntry;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.mirror.internal.iceberg.IcebergCatalog;
import dev.lockstep.mirror.internal.iceberg.SparkLimits;
import dev.lockstep.mirror.internal.image.Image;
import dev.lockstep.mirror.internal.image.MisreadFiles;
import dev.lockstep.mirror.internal.image.Version;
import dev.lockstep.table.TableName;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Brings the mirrors of one format to one commit. Whatever goes wrong with a table is noted, and
 * the others go on: a failure of storage leaves its mirror behind, and any other withdraws it.
 */
final class FormatRound {
  private record Shown(TableName name, String folder, Version version) {}

  private final FormatMirror mirrors;
  private final Locations locations;
  private final Troubles troubles;
  private final List<Shown> shown = new ArrayList<>();

  /** The tables whose mirrors may be there to read, at this commit or not. */
  private final Set<TableName> served = new HashSet<>();

  /** Whether every table is in step and, if it can be mirrored, was found or put at this commit. */
  private boolean whole;

  FormatRound(FormatMirror mirrors, WarehouseState state, Troubles troubles) throws IOException {
    this.mirrors = mirrors;
    this.locations = mirrors.prepare(state);
    this.troubles = troubles;
    this.whole = state.outOfStep().isEmpty();
    vacate(state);
  }

  /** Withdraws the mirrors whose tables have given up their names by a commit. */
  void vacate(WarehouseState state) throws IOException {
    mirrors
        .vacate(locations.at(state))
        .forEach((folder, failure) -> troubles.fail(subject("in " + folder), failure));
  }

  /** Returns the paths of the files that must be rewritten before the table can be shown. */
  Set<String> show(TableEntry table, Image image) {
    String folder = locations.folderOf(table);
    try {
      try {
        Optional<Version> version = mirrors.reach(folder, image);
        version.ifPresent(reached -> shown.add(new Shown(table.name(), folder, reached)));
        served.add(table.name());
        whole &= version.isPresent();
        if (mirrors.format == Format.ICEBERG) {
          SparkLimits.of(image.table()).ifPresent(troubles.warnings::add);
        }
      } catch (MisreadFiles e) {
        whole = false;
        if (mirrors.serves(folder, table.id())) {
          served.add(table.name());
        } else {
          hide(table);
        }
        return e.paths();
      }
    } catch (IOException | RuntimeException e) {
      giveUp(table, e);
    }
    return Set.of();
  }

  /** For a table that readers are not to see. */
  void hide(TableEntry table) {
    try {
      mirrors.withdraw(locations.folderOf(table), locations.commit());
    } catch (IOException e) {
      troubles.fail(subject("of table " + table.name()), e);
    } catch (RuntimeException e) {
      troubles.log(subject("of table " + table.name()), e);
    }
  }

  void giveUp(TableEntry table, Exception cause) {
    if (cause instanceof IOException) {
      troubles.fail(subject("of table " + table.name()), cause);
      served.add(table.name());
      whole = false;
    } else {
      troubles.refuse(subject("of table " + table.name()), cause);
      hide(table);
    }
  }

  /** Tells readers of the versions that belong together. */
  void publishVersions() {
    TableName name = VersionsTable.layout(mirrors.format).name();
    String folder = VersionsTable.layout(mirrors.format).folder();
    served.add(name);
    if (!whole) {
      return;
    }
    List<VersionsTable.Line> lines =
        shown.stream()
            .map(
                each ->
                    new VersionsTable.Line(
                        each.name.toString(),
                        Image.uriOf(mirrors.storage, each.folder),
                        each.version.id()))
            .toList();
    try {
      mirrors
          .reach(
              folder,
              VersionsTable.image(mirrors.storage, mirrors.format, locations.commit(), lines))
          .ifPresent(version -> shown.add(new Shown(name, folder, version)));
    } catch (IOException e) {
      troubles.fail(subject("of table " + name), e);
    } catch (RuntimeException e) {
      troubles.refuse(subject("of table " + name), e);
    }
  }

  /** Follows {@link #publishVersions}. */
  void tag(RoundTags tags) {
    TableName versions = VersionsTable.layout(Format.ICEBERG).name();
    if (shown.stream().anyMatch(each -> each.name.equals(versions))) {
      try {
        tags.offer(shown.stream().map(each -> Map.entry(each.folder, each.version)).toList());
      } catch (IOException | RuntimeException e) {
        troubles.fail("The tag of the Iceberg mirrors", e);
      }
    }
  }

  /** In the order of publishing, so the table of versions comes last there too. */
  void update(IcebergCatalog catalog, WarehouseState state, RoundTags tags) throws IOException {
    if (mirrors.format != Format.ICEBERG) {
      return;
    }
    try {
      catalog.keepOnly(served, state);
    } catch (IOException e) {
      catalog.requireReachable();
      troubles.fail("The Iceberg catalog's list of tables", e);
    }
    for (Shown each : shown) {
      String subject = subject("of table " + each.name);
      try {
        catalog.follow(each.name, each.folder, each.version, tags.last());
      } catch (IOException e) {
        catalog.requireReachable();
        troubles.fail(subject, e);
      } catch (RuntimeException e) {
        troubles.refuse(subject, e);
      }
    }
  }

  private String subject(String which) {
    return "The " + mirrors.format + " mirror " + which;
  }
}
