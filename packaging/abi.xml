<abi-corpus version='2.1'>
  <elf-variable-symbols>
    <elf-symbol name='constant_BACKLOG_BTRFS_CAUSE_DATABASE' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_CAUSE_DEVICES' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_CAUSE_FEED' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_CAUSE_INDEX_DAMAGED' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_CAUSE_LOST_BLOCK' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_CAUSE_NOT_REFRESHED' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_CAUSE_NO_PATH' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_CAUSE_UNCOMMITTED' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_CAUSE_UNUSED_PART' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_CAUSE_VOLUME_DAMAGED' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_CONDITION_BACKUP_ROOT' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_CONDITION_CLEANING' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_CONDITION_DEGRADED' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_CONDITION_INCOMPLETE' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_CONDITION_KERNEL_FED' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_CONDITION_LOG_TREE' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_CONDITION_MIXED_COMMITS' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_CONDITION_RELOCATING' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_CONDITION_TEMPORARY' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_COPIES_MAX' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_DAMAGE_MISSING' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_DAMAGE_UNCHECKED' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_DEVICE_MISSING' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_DEVICE_OUTDATED' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_DEVICE_SHORT' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_DEVICE_SOURCE' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_KIND_DATA' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_KIND_INTERNAL' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_KIND_METADATA' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_KIND_ROOM' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_KIND_UNKNOWN' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_LOGICAL' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_OPEN_FEED_KERNEL' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_OPEN_NO_REFRESH' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_OPEN_PARTIAL' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_OPEN_SEED_KERNEL' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_OPEN_SPARE_VOLUME' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_OPEN_SYNC' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_OPEN_SYNC_IF_SOUND' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_PATHS_ALL_NAMES' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_ROLE_CLONE' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_ROLE_LIVE' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_ROLE_ROOM' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_ROLE_SNAPSHOT' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_SOURCE_DATABASE' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_SOURCE_FOREIGN' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_SOURCE_MOUNTED' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_SOURCE_ROOM' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_SOURCE_UNMOUNTED' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_SUBVOLUME_DEFAULT' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_SUBVOLUME_READ_ONLY' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_SUBVOLUME_STALE' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_UNKNOWN_OFFSET' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_UNOWNED_AWAITING_CLEANUP' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_UNOWNED_FREE' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_UNOWNED_NEEDS_VOLUME' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_UNOWNED_NOT_DATA' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_UNOWNED_NO_CHUNK' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_UNOWNED_TOO_NEW' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_UNOWNED_UNUSED_PART' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BTRFS_UUID_BYTES' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_BUSY' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_COMPACT_ALL' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_COMPACT_DUE' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_COMPRESSED' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_DAMAGED' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_EXISTS' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_HEAD' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_HOST_STATE_BYTES_MAX' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_INTERNAL' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_INVALID' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_IO' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_METADATA' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_NOT_FOUND' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_NO_MEMORY' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_NO_SPACE' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_OK' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_OPEN_CREATE' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_OPEN_WAIT' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_OPEN_WRITE' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_PAGE_BYTES' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_PERMISSION' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_PREALLOCATED' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_QUERY_WHOLE_EXTENT' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_STATUS_ROOM' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_STOPPED' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_TYPE_FLAG' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_TYPE_NAME' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_TYPE_NUMBER' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_TYPE_NUMBERS' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_TYPE_SIZE' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_TYPE_TEXT' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_UNSUPPORTED' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_VALUE_ABSENT' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_VALUE_FLAG' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_VALUE_NEGATIVE' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_VALUE_NULL' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_VALUE_NUMBER' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_VALUE_NUMBERS' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='constant_BACKLOG_VALUE_TEXT' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_add' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_btrfs_causes' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_btrfs_close' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_btrfs_compact' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_btrfs_damage' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_btrfs_devices' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_btrfs_explain' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_btrfs_find_failed_read' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_btrfs_find_subvolume' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_btrfs_get_summary' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_btrfs_index' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_btrfs_losses' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_btrfs_map_address' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_btrfs_open' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_btrfs_owners' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_btrfs_paths' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_btrfs_probe' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_btrfs_reclaim' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_btrfs_refresh' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_btrfs_subvolume_count' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_btrfs_subvolume_of' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_btrfs_verify' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_check' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_checkpoint' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_clear' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_clone' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_close' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_commit' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_compact' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_compaction_due' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_create_line' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_cursor_cancel' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_cursor_close' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_cursor_is_negative' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_cursor_next' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_describe_command' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_describe_session' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_destroy' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_drop_line' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_drop_snapshot' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_error_message' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_error_set' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_find_holder' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_get_stats' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_holder_set_contains' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_holder_set_number' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_holder_set_size' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_holder_set_spans' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_host_state' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_last_checkpoint' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_list_holders' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_move_extents' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_open' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_query' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_release' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_reload' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_remove' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_rows_free' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_rows_get' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_session_close' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_session_open' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_session_run' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='type_of_backlog_snapshot' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
  </elf-variable-symbols>
  <abi-instr address-size='64' path='probe.c' language='LANG_C11'>
    <array-type-def dimensions='1' type-id='893bf065' size-in-bits='768' id='ae7596e4'>
      <subrange length='4' type-id='f0981eeb' id='16fe7105'/>
    </array-type-def>
    <type-decl name='char' size-in-bits='8' id='a84c031d'/>
    <enum-decl name='backlog_btrfs_kind' id='7801b82e'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='BACKLOG_BTRFS_KIND_DATA' value='1'/>
      <enumerator name='BACKLOG_BTRFS_KIND_METADATA' value='2'/>
      <enumerator name='BACKLOG_BTRFS_KIND_INTERNAL' value='3'/>
      <enumerator name='BACKLOG_BTRFS_KIND_UNKNOWN' value='4'/>
      <enumerator name='BACKLOG_BTRFS_KIND_ROOM' value='2147483647'/>
    </enum-decl>
    <enum-decl name='backlog_btrfs_role' id='c2414e14'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='BACKLOG_BTRFS_ROLE_LIVE' value='1'/>
      <enumerator name='BACKLOG_BTRFS_ROLE_SNAPSHOT' value='2'/>
      <enumerator name='BACKLOG_BTRFS_ROLE_CLONE' value='3'/>
      <enumerator name='BACKLOG_BTRFS_ROLE_ROOM' value='2147483647'/>
    </enum-decl>
    <enum-decl name='backlog_btrfs_source' id='bc663319'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='BACKLOG_BTRFS_SOURCE_MOUNTED' value='1'/>
      <enumerator name='BACKLOG_BTRFS_SOURCE_UNMOUNTED' value='2'/>
      <enumerator name='BACKLOG_BTRFS_SOURCE_DATABASE' value='3'/>
      <enumerator name='BACKLOG_BTRFS_SOURCE_FOREIGN' value='4'/>
      <enumerator name='BACKLOG_BTRFS_SOURCE_ROOM' value='2147483647'/>
    </enum-decl>
    <enum-decl name='backlog_status' id='a0887a06'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='BACKLOG_OK' value='0'/>
      <enumerator name='BACKLOG_INVALID' value='1'/>
      <enumerator name='BACKLOG_NOT_FOUND' value='2'/>
      <enumerator name='BACKLOG_EXISTS' value='3'/>
      <enumerator name='BACKLOG_BUSY' value='4'/>
      <enumerator name='BACKLOG_DAMAGED' value='5'/>
      <enumerator name='BACKLOG_UNSUPPORTED' value='6'/>
      <enumerator name='BACKLOG_PERMISSION' value='7'/>
      <enumerator name='BACKLOG_NO_SPACE' value='8'/>
      <enumerator name='BACKLOG_NO_MEMORY' value='9'/>
      <enumerator name='BACKLOG_IO' value='10'/>
      <enumerator name='BACKLOG_STOPPED' value='11'/>
      <enumerator name='BACKLOG_INTERNAL' value='12'/>
      <enumerator name='BACKLOG_STATUS_ROOM' value='2147483647'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_CAUSE_DATABASE' id='89f208e5'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_CAUSE_DATABASE' value='16'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_CAUSE_DEVICES' id='e9d8d973'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_CAUSE_DEVICES' value='8'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_CAUSE_FEED' id='ea9aa5d4'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_CAUSE_FEED' value='32'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_CAUSE_INDEX_DAMAGED' id='25a18da8'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_CAUSE_INDEX_DAMAGED' value='2'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_CAUSE_LOST_BLOCK' id='7b24217c'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_CAUSE_LOST_BLOCK' value='4'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_CAUSE_NOT_REFRESHED' id='703547c0'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_CAUSE_NOT_REFRESHED' value='64'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_CAUSE_NO_PATH' id='d2b08baf'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_CAUSE_NO_PATH' value='512'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_CAUSE_UNCOMMITTED' id='376f9003'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_CAUSE_UNCOMMITTED' value='128'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_CAUSE_UNUSED_PART' id='32e34452'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_CAUSE_UNUSED_PART' value='256'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_CAUSE_VOLUME_DAMAGED' id='d13ef17e'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_CAUSE_VOLUME_DAMAGED' value='1'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_CONDITION_BACKUP_ROOT' id='da711a81'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_CONDITION_BACKUP_ROOT' value='256'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_CONDITION_CLEANING' id='20a31871'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_CONDITION_CLEANING' value='2'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_CONDITION_DEGRADED' id='041cdb68'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_CONDITION_DEGRADED' value='16'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_CONDITION_INCOMPLETE' id='313cdeb2'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_CONDITION_INCOMPLETE' value='128'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_CONDITION_KERNEL_FED' id='6e6e3147'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_CONDITION_KERNEL_FED' value='64'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_CONDITION_LOG_TREE' id='c144259d'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_CONDITION_LOG_TREE' value='1'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_CONDITION_MIXED_COMMITS' id='dbe37758'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_CONDITION_MIXED_COMMITS' value='8'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_CONDITION_RELOCATING' id='8db47d32'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_CONDITION_RELOCATING' value='4'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_CONDITION_TEMPORARY' id='f5ea7621'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_CONDITION_TEMPORARY' value='32'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_COPIES_MAX' id='62a52ba0'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_COPIES_MAX' value='4'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_DAMAGE_MISSING' id='1dbc2992'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_DAMAGE_MISSING' value='1'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_DAMAGE_UNCHECKED' id='a44b796e'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_DAMAGE_UNCHECKED' value='2'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_DEVICE_MISSING' id='a1ad67b1'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_DEVICE_MISSING' value='1'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_DEVICE_OUTDATED' id='ef3c8787'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_DEVICE_OUTDATED' value='4'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_DEVICE_SHORT' id='481a7b03'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_DEVICE_SHORT' value='2'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_DEVICE_SOURCE' id='eeca4546'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_DEVICE_SOURCE' value='8'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_KIND_DATA' id='5865d623'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_KIND_DATA' value='1'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_KIND_INTERNAL' id='f6cf842a'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_KIND_INTERNAL' value='3'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_KIND_METADATA' id='bd1881e6'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_KIND_METADATA' value='2'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_KIND_ROOM' id='d6fc22dc'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_KIND_ROOM' value='2147483647'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_KIND_UNKNOWN' id='a81746fb'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_KIND_UNKNOWN' value='4'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_LOGICAL' id='3197c397'>
      <underlying-type type-id='94b8df49'/>
      <enumerator name='value_of_BACKLOG_BTRFS_LOGICAL' value='-1'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_OPEN_FEED_KERNEL' id='1a2c6473'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_OPEN_FEED_KERNEL' value='8'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_OPEN_NO_REFRESH' id='0aed5c9e'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_OPEN_NO_REFRESH' value='1'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_OPEN_PARTIAL' id='4c3aebae'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_OPEN_PARTIAL' value='16'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_OPEN_SEED_KERNEL' id='31b445a0'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_OPEN_SEED_KERNEL' value='64'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_OPEN_SPARE_VOLUME' id='2e07fef3'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_OPEN_SPARE_VOLUME' value='4'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_OPEN_SYNC' id='013883ee'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_OPEN_SYNC' value='2'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_OPEN_SYNC_IF_SOUND' id='3e428844'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_OPEN_SYNC_IF_SOUND' value='32'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_PATHS_ALL_NAMES' id='67649583'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_PATHS_ALL_NAMES' value='1'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_ROLE_CLONE' id='a7d4ee6e'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_ROLE_CLONE' value='3'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_ROLE_LIVE' id='e5b922ab'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_ROLE_LIVE' value='1'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_ROLE_ROOM' id='6b42c166'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_ROLE_ROOM' value='2147483647'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_ROLE_SNAPSHOT' id='c2546cc9'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_ROLE_SNAPSHOT' value='2'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_SOURCE_DATABASE' id='0e6eb2f7'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_SOURCE_DATABASE' value='3'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_SOURCE_FOREIGN' id='40a648ea'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_SOURCE_FOREIGN' value='4'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_SOURCE_MOUNTED' id='fd19dbba'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_SOURCE_MOUNTED' value='1'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_SOURCE_ROOM' id='b678c3c9'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_SOURCE_ROOM' value='2147483647'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_SOURCE_UNMOUNTED' id='36b5a3ef'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_SOURCE_UNMOUNTED' value='2'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_SUBVOLUME_DEFAULT' id='cbb6252e'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_SUBVOLUME_DEFAULT' value='2'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_SUBVOLUME_READ_ONLY' id='fc5fa828'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_SUBVOLUME_READ_ONLY' value='1'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_SUBVOLUME_STALE' id='37dbb3ce'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_SUBVOLUME_STALE' value='4'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_UNKNOWN_OFFSET' id='0cd9b3a8'>
      <underlying-type type-id='94b8df49'/>
      <enumerator name='value_of_BACKLOG_BTRFS_UNKNOWN_OFFSET' value='-1'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_UNOWNED_AWAITING_CLEANUP' id='f50e1310'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_UNOWNED_AWAITING_CLEANUP' value='4'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_UNOWNED_FREE' id='ef846b23'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_UNOWNED_FREE' value='1'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_UNOWNED_NEEDS_VOLUME' id='53967711'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_UNOWNED_NEEDS_VOLUME' value='32'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_UNOWNED_NOT_DATA' id='c205f22f'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_UNOWNED_NOT_DATA' value='64'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_UNOWNED_NO_CHUNK' id='a871a16c'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_UNOWNED_NO_CHUNK' value='2'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_UNOWNED_TOO_NEW' id='578c298c'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_UNOWNED_TOO_NEW' value='16'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_UNOWNED_UNUSED_PART' id='a1c35921'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_UNOWNED_UNUSED_PART' value='8'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BTRFS_UUID_BYTES' id='777d36eb'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BTRFS_UUID_BYTES' value='16'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_BUSY' id='cabb5c51'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_BUSY' value='4'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_COMPACT_ALL' id='7d0618b9'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_COMPACT_ALL' value='1'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_COMPACT_DUE' id='b56c79c0'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_COMPACT_DUE' value='0'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_COMPRESSED' id='a38f16a9'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_COMPRESSED' value='1'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_DAMAGED' id='02024fb3'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_DAMAGED' value='5'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_EXISTS' id='ede3cc04'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_EXISTS' value='3'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_HEAD' id='6b2a4d26'>
      <underlying-type type-id='94b8df49'/>
      <enumerator name='value_of_BACKLOG_HEAD' value='-1'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_HOST_STATE_BYTES_MAX' id='0866c961'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_HOST_STATE_BYTES_MAX' value='65536'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_INTERNAL' id='bd168efd'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_INTERNAL' value='12'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_INVALID' id='a1b0fdd7'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_INVALID' value='1'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_IO' id='c1e8c658'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_IO' value='10'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_METADATA' id='3515ad61'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_METADATA' value='4'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_NOT_FOUND' id='4c0e4aca'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_NOT_FOUND' value='2'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_NO_MEMORY' id='ef00c167'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_NO_MEMORY' value='9'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_NO_SPACE' id='bd17221a'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_NO_SPACE' value='8'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_OK' id='fde3149e'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_OK' value='0'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_OPEN_CREATE' id='34a69421'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_OPEN_CREATE' value='2'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_OPEN_WAIT' id='0a3a28bc'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_OPEN_WAIT' value='4'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_OPEN_WRITE' id='897e69d8'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_OPEN_WRITE' value='1'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_PAGE_BYTES' id='2b7a947b'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_PAGE_BYTES' value='4096'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_PERMISSION' id='55c8eceb'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_PERMISSION' value='7'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_PREALLOCATED' id='cca8309a'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_PREALLOCATED' value='2'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_QUERY_WHOLE_EXTENT' id='2cf38015'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_QUERY_WHOLE_EXTENT' value='1'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_STATUS_ROOM' id='996c4464'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_STATUS_ROOM' value='2147483647'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_STOPPED' id='b578c135'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_STOPPED' value='11'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_TYPE_FLAG' id='c04649e3'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_TYPE_FLAG' value='1'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_TYPE_NAME' id='7eb54a12'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_TYPE_NAME' value='5'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_TYPE_NUMBER' id='e91000e4'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_TYPE_NUMBER' value='2'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_TYPE_NUMBERS' id='9b312015'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_TYPE_NUMBERS' value='6'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_TYPE_SIZE' id='aa576e68'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_TYPE_SIZE' value='3'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_TYPE_TEXT' id='d8fda0ba'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_TYPE_TEXT' value='4'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_UNSUPPORTED' id='59c24bb3'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_UNSUPPORTED' value='6'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_VALUE_ABSENT' id='a0db110f'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_VALUE_ABSENT' value='0'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_VALUE_FLAG' id='6e25b438'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_VALUE_FLAG' value='2'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_VALUE_NEGATIVE' id='e86c2279'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_VALUE_NEGATIVE' value='4'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_VALUE_NULL' id='b7511887'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_VALUE_NULL' value='1'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_VALUE_NUMBER' id='accefe03'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_VALUE_NUMBER' value='3'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_VALUE_NUMBERS' id='59da57f0'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_VALUE_NUMBERS' value='6'/>
    </enum-decl>
    <enum-decl name='enum_of_BACKLOG_VALUE_TEXT' id='9fba8f45'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='value_of_BACKLOG_VALUE_TEXT' value='5'/>
    </enum-decl>
    <type-decl name='int' size-in-bits='32' id='95e97e5e'/>
    <type-decl name='long int' size-in-bits='64' id='95e97e5f'/>
    <class-decl name='backlog_answer' size-in-bits='640' is-struct='yes' visibility='default' id='47fba587'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='start' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='length' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='inode' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='offset' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='skip' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='used' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='part_offset' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='part_length' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='holders' type-id='b129fe99' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='flags' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='608'>
        <var-decl name='range' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='backlog_argument' size-in-bits='128' is-struct='yes' visibility='default' id='968f842e'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='value' type-id='80f4b756' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='backlog_btrfs_device' size-in-bits='448' is-struct='yes' visibility='default' id='f44ae5e7'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='id' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='flags' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='path' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='length' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='real_length' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='layers' type-id='ffe0d33d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='layer_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='backlog_btrfs_difference' size-in-bits='512' is-struct='yes' visibility='default' id='665aef2e'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='subvolume' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='missing' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='flags' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='extent' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='extent_length' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='inode' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='offset' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='skip' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='length' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='backlog_btrfs_freed' size-in-bits='320' is-struct='yes' visibility='default' id='78342969'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='reserved' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='data' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='metadata' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='raw_data' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='raw_metadata' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='backlog_btrfs_hit' size-in-bits='192' is-struct='yes' visibility='default' id='52784cee'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='owner' type-id='4ee64d57' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='recoverable' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='unchecked' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='backlog_btrfs_key' size-in-bits='192' is-struct='yes' visibility='default' id='b2223160'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='objectid' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='type' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='offset' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='backlog_btrfs_layer' size-in-bits='320' is-struct='yes' visibility='default' id='30039952'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='kind' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='length' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='offset' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='start' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='backlog_btrfs_loss' size-in-bits='704' is-struct='yes' visibility='default' id='685a7a7e'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='address' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='level' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='unread' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='first' type-id='bc23b2ef' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='last' type-id='bc23b2ef' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='spans' type-id='5eeb959f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='span_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='tree' type-id='80f4b756' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='backlog_btrfs_mapping' size-in-bits='960' is-struct='yes' visibility='default' id='efebf509'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='copy_count' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='chunk' type-id='a70033bd' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='copies' type-id='ae7596e4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='backlog_btrfs_naming' size-in-bits='320' is-struct='yes' visibility='default' id='c8785325'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='spans' type-id='5eeb959f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='span_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='subvolume_count' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='paths' type-id='13956559' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='path_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='backlog_btrfs_options' size-in-bits='448' is-struct='yes' visibility='default' id='eae27591'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='flags' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='database' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='devices' type-id='13956559' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='device_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='notice' type-id='e1b127ec' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='progress' type-id='fe836933' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='context' type-id='eaa32e2f' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='backlog_btrfs_owner' size-in-bits='768' is-struct='yes' visibility='default' id='4f9d78a0'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='kind' type-id='59ef4152' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='flags' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='range' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='extent' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='extent_length' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='inode' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='offset' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='length' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='holders' type-id='b129fe99' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='tree' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='place' type-id='893bf065' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='backlog_btrfs_range' size-in-bits='192' is-struct='yes' visibility='default' id='b9a31096'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='device' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='start' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='length' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='backlog_btrfs_subvolume' size-in-bits='1024' is-struct='yes' visibility='default' id='be8410f3'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='id' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='parent_id' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='path' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='holder' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='flags' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='generation' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='created_generation' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='created_time' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='changed_time' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='received_time' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='uuid' type-id='fa9986a5' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='origin_uuid' type-id='fa9986a5' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='received_uuid' type-id='fa9986a5' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='960'>
        <var-decl name='role' type-id='20c62780' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='backlog_btrfs_summary' size-in-bits='1152' is-struct='yes' visibility='default' id='6d1ea127'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='conditions' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='source' type-id='5a11d1f5' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='subvolumes' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='uuid' type-id='fa9986a5' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='label' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='database' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='generation' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='node_bytes' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='480'>
        <var-decl name='sector_bytes' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='index_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='catalog_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='tree_blocks' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='subvolumes_indexed' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='subvolumes_dropped' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='blocks_read' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='references_added' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='960'>
        <var-decl name='references_removed' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1024'>
        <var-decl name='passes' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1056'>
        <var-decl name='rebuilt' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1064'>
        <var-decl name='compacted' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1072'>
        <var-decl name='seeded' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1088'>
        <var-decl name='runs_imported' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='backlog_btrfs_verification' size-in-bits='320' is-struct='yes' visibility='default' id='a0681042'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='subvolumes' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='subvolumes_skipped' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='subvolumes_recalled' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='blocks_read' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='references' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='differences' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='backlog_command' size-in-bits='512' is-struct='yes' visibility='default' id='bf64b55a'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='operands' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='summary' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='description' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='parameters' type-id='edb446d7' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='parameter_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='forms' type-id='af75129c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='form_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='backlog_field' size-in-bits='192' is-struct='yes' visibility='default' id='5c3cd80f'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='type' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='optional' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='reserved' type-id='eaa32e2f' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='backlog_form' size-in-bits='192' is-struct='yes' visibility='default' id='4edcdf1f'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='parameter' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='schema' type-id='170e3abb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='reserved' type-id='eaa32e2f' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='backlog_holder' size-in-bits='128' is-struct='yes' visibility='default' id='010cca57'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='line' type-id='998535f2' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='version' type-id='c865e4b4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='backlog_holder_span' size-in-bits='64' is-struct='yes' visibility='default' id='8a52f6c8'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='first' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='end' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='backlog_line' size-in-bits='64' is-struct='yes' visibility='default' id='20b9090f'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='id' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='backlog_listener' size-in-bits='320' is-struct='yes' visibility='default' id='bd229439'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='flags' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='notice' type-id='e1b127ec' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='remark' type-id='e1b127ec' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='progress' type-id='fe836933' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='context' type-id='eaa32e2f' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='backlog_move' size-in-bits='192' is-struct='yes' visibility='default' id='e7b4fc2c'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='source' type-id='a70033bd' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='target' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='backlog_options' size-in-bits='320' is-struct='yes' visibility='default' id='d7785eed'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='flags' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='write_store_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='cache_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='partition_records' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='threads' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='backlog_parameter' size-in-bits='256' is-struct='yes' visibility='default' id='8b0d1d68'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='value' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='help' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='repeats' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='reserved' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='backlog_range' size-in-bits='128' is-struct='yes' visibility='default' id='3197e02a'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='start' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='length' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='backlog_reference' size-in-bits='512' is-struct='yes' visibility='default' id='34510032'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='start' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='length' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='inode' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='offset' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='skip' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='used' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='line' type-id='998535f2' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='flags' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='480'>
        <var-decl name='reserved' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='backlog_rows' size-in-bits='192' is-struct='yes' visibility='default' id='660f7a40'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='schema' type-id='170e3abb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='values' type-id='947b0c99' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='backlog_schema' size-in-bits='192' is-struct='yes' visibility='default' id='ecef112e'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='fields' type-id='dfe49ffa' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='field_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='backlog_stats' size-in-bits='1216' is-struct='yes' visibility='default' id='0bde4554'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='format_version' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='checkpoints' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='commits' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='heads' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='snapshots' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='zombies' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='partitions' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='young_runs' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='from_records' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='to_records' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='combined_records' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='write_store_records' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='deletion_ranges' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='index_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='records_flushed' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='960'>
        <var-decl name='records_pruned' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1024'>
        <var-decl name='pages_read' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1088'>
        <var-decl name='pages_written' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1152'>
        <var-decl name='syncs' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='backlog_value' size-in-bits='128' is-struct='yes' visibility='default' id='5fcc5f22'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='kind' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='length' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='as' type-id='ac5ab595' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='backlog_version' size-in-bits='64' is-struct='yes' visibility='default' id='800bb9cf'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='number' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='__int64_t' type-id='95e97e5f' id='0c9942d2'/>
    <typedef-decl name='__uint32_t' type-id='f0981eec' id='62f1140c'/>
    <typedef-decl name='__uint64_t' type-id='f0981eeb' id='8910171f'/>
    <typedef-decl name='__uint8_t' type-id='002ac4a6' id='c51d6389'/>
    <typedef-decl name='backlog_answer' type-id='47fba587' id='cd407122'/>
    <typedef-decl name='backlog_answer_visitor' type-id='1e3a2d68' id='24fd9a37'/>
    <typedef-decl name='backlog_argument' type-id='968f842e' id='b9a05d97'/>
    <typedef-decl name='backlog_btrfs' type-id='a7d9a36c' id='020e9d2f'/>
    <typedef-decl name='backlog_btrfs_address_visitor' type-id='817f6c77' id='001d9719'/>
    <typedef-decl name='backlog_btrfs_device' type-id='f44ae5e7' id='bd23de1a'/>
    <typedef-decl name='backlog_btrfs_device_visitor' type-id='a6bf84ee' id='821a440f'/>
    <typedef-decl name='backlog_btrfs_difference' type-id='665aef2e' id='6ed74c83'/>
    <typedef-decl name='backlog_btrfs_difference_visitor' type-id='877ef961' id='b839fc6e'/>
    <typedef-decl name='backlog_btrfs_freed' type-id='78342969' id='6104f92e'/>
    <typedef-decl name='backlog_btrfs_hit' type-id='52784cee' id='6f93e465'/>
    <typedef-decl name='backlog_btrfs_hit_visitor' type-id='a14fa219' id='f61d645c'/>
    <typedef-decl name='backlog_btrfs_key' type-id='b2223160' id='bc23b2ef'/>
    <typedef-decl name='backlog_btrfs_kind' type-id='7801b82e' id='59ef4152'/>
    <typedef-decl name='backlog_btrfs_layer' type-id='30039952' id='595feeb5'/>
    <typedef-decl name='backlog_btrfs_loss' type-id='685a7a7e' id='274a105f'/>
    <typedef-decl name='backlog_btrfs_loss_visitor' type-id='fe6e9be9' id='964adc7a'/>
    <typedef-decl name='backlog_btrfs_mapping' type-id='efebf509' id='57a6931e'/>
    <typedef-decl name='backlog_btrfs_naming' type-id='c8785325' id='4a2587b4'/>
    <typedef-decl name='backlog_btrfs_naming_visitor' type-id='1af817c4' id='2bed055d'/>
    <typedef-decl name='backlog_btrfs_notice' type-id='8102f025' id='e1b127ec'/>
    <typedef-decl name='backlog_btrfs_options' type-id='eae27591' id='8867532e'/>
    <typedef-decl name='backlog_btrfs_owner' type-id='4f9d78a0' id='7eef4c37'/>
    <typedef-decl name='backlog_btrfs_owner_visitor' type-id='f05f46b7' id='aceb4dd2'/>
    <typedef-decl name='backlog_btrfs_progress' type-id='341dd1c4' id='fe836933'/>
    <typedef-decl name='backlog_btrfs_range' type-id='b9a31096' id='893bf065'/>
    <typedef-decl name='backlog_btrfs_role' type-id='c2414e14' id='20c62780'/>
    <typedef-decl name='backlog_btrfs_source' type-id='bc663319' id='5a11d1f5'/>
    <typedef-decl name='backlog_btrfs_subvolume' type-id='be8410f3' id='639e21b4'/>
    <typedef-decl name='backlog_btrfs_summary' type-id='6d1ea127' id='f32440c8'/>
    <typedef-decl name='backlog_btrfs_verification' type-id='a0681042' id='8e2ebf8b'/>
    <typedef-decl name='backlog_command' type-id='bf64b55a' id='c61da9c1'/>
    <typedef-decl name='backlog_compaction' type-id='8f92235e' id='c350bee5'/>
    <typedef-decl name='backlog_cursor' type-id='e5e4ab97' id='c7b5543a'/>
    <typedef-decl name='backlog_field' type-id='5c3cd80f' id='896393a4'/>
    <typedef-decl name='backlog_form' type-id='4edcdf1f' id='6c6cb44e'/>
    <typedef-decl name='backlog_holder' type-id='010cca57' id='2cc1e116'/>
    <typedef-decl name='backlog_holder_set' type-id='92d65518' id='9ccd9099'/>
    <typedef-decl name='backlog_holder_span' type-id='8a52f6c8' id='5d56595f'/>
    <typedef-decl name='backlog_index' type-id='6eb23323' id='1ae57504'/>
    <typedef-decl name='backlog_line' type-id='20b9090f' id='998535f2'/>
    <typedef-decl name='backlog_listener' type-id='bd229439' id='908a2c90'/>
    <typedef-decl name='backlog_move' type-id='e7b4fc2c' id='0aa9f8b5'/>
    <typedef-decl name='backlog_options' type-id='d7785eed' id='0df62a96'/>
    <typedef-decl name='backlog_parameter' type-id='8b0d1d68' id='830db937'/>
    <typedef-decl name='backlog_progress' type-id='db7eb22d' id='bcd7f59b'/>
    <typedef-decl name='backlog_range' type-id='3197e02a' id='a70033bd'/>
    <typedef-decl name='backlog_reference' type-id='34510032' id='b7233bc5'/>
    <typedef-decl name='backlog_rows' type-id='660f7a40' id='f25fcfad'/>
    <typedef-decl name='backlog_schema' type-id='ecef112e' id='5ab60e03'/>
    <typedef-decl name='backlog_session' type-id='fcfaeb2f' id='7ee56a94'/>
    <typedef-decl name='backlog_stats' type-id='0bde4554' id='9e643b2b'/>
    <typedef-decl name='backlog_status' type-id='a0887a06' id='b7d882aa'/>
    <typedef-decl name='backlog_value' type-id='5fcc5f22' id='0fe57439'/>
    <typedef-decl name='backlog_version' type-id='800bb9cf' id='c865e4b4'/>
    <typedef-decl name='int64_t' type-id='0c9942d2' id='9da381c4'/>
    <typedef-decl name='size_t' type-id='f0981eeb' id='b59d7dce'/>
    <typedef-decl name='uint32_t' type-id='62f1140c' id='8f92235e'/>
    <typedef-decl name='uint64_t' type-id='8910171f' id='9c313c2d'/>
    <typedef-decl name='uint8_t' type-id='c51d6389' id='b96825af'/>
    <array-type-def dimensions='1' type-id='b96825af' size-in-bits='128' id='fa9986a5'>
      <subrange length='16' type-id='f0981eeb' id='848d0938'/>
    </array-type-def>
    <union-decl name='__anonymous_union__' size-in-bits='64' is-anonymous='yes' visibility='default' id='ac5ab595'>
      <data-member access='public'>
        <var-decl name='number' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='negative' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='text' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='numbers' type-id='713a56f5' visibility='default'/>
      </data-member>
    </union-decl>
    <type-decl name='unnamed-enum-underlying-type-32' is-anonymous='yes' size-in-bits='32' alignment-in-bits='32' id='9cac1fee'/>
    <type-decl name='unnamed-enum-underlying-type-64' is-anonymous='yes' size-in-bits='64' alignment-in-bits='64' id='94b8df49'/>
    <type-decl name='unsigned char' size-in-bits='8' id='002ac4a6'/>
    <type-decl name='unsigned int' size-in-bits='32' id='f0981eec'/>
    <type-decl name='unsigned long int' size-in-bits='64' id='f0981eeb'/>
    <pointer-type-def type-id='020e9d2f' size-in-bits='64' id='dd6f38ba'/>
    <pointer-type-def type-id='dd6f38ba' size-in-bits='64' id='26160ab0'/>
    <pointer-type-def type-id='6104f92e' size-in-bits='64' id='3d224611'/>
    <pointer-type-def type-id='57a6931e' size-in-bits='64' id='10816581'/>
    <pointer-type-def type-id='5a11d1f5' size-in-bits='64' id='e44ae812'/>
    <pointer-type-def type-id='f32440c8' size-in-bits='64' id='b7f33fbf'/>
    <pointer-type-def type-id='8e2ebf8b' size-in-bits='64' id='ad73f510'/>
    <pointer-type-def type-id='c7b5543a' size-in-bits='64' id='86ab220f'/>
    <pointer-type-def type-id='86ab220f' size-in-bits='64' id='2466c03f'/>
    <pointer-type-def type-id='1ae57504' size-in-bits='64' id='e5e251e3'/>
    <pointer-type-def type-id='b51192e3' size-in-bits='64' id='b3a8cf6f'/>
    <pointer-type-def type-id='e5e251e3' size-in-bits='64' id='ac46bf6b'/>
    <pointer-type-def type-id='f25fcfad' size-in-bits='64' id='f9f04166'/>
    <pointer-type-def type-id='f9f04166' size-in-bits='64' id='c136caa4'/>
    <pointer-type-def type-id='7ee56a94' size-in-bits='64' id='424c3b77'/>
    <pointer-type-def type-id='424c3b77' size-in-bits='64' id='bb017367'/>
    <pointer-type-def type-id='9e643b2b' size-in-bits='64' id='c122efa2'/>
    <pointer-type-def type-id='c865e4b4' size-in-bits='64' id='26518717'/>
    <qualified-type-def type-id='cd407122' const='yes' id='ad6425f2'/>
    <pointer-type-def type-id='ad6425f2' size-in-bits='64' id='cca79308'/>
    <qualified-type-def type-id='b9a05d97' const='yes' id='16c81e67'/>
    <pointer-type-def type-id='16c81e67' size-in-bits='64' id='2a07b337'/>
    <qualified-type-def type-id='020e9d2f' const='yes' id='d2ee8fdf'/>
    <pointer-type-def type-id='d2ee8fdf' size-in-bits='64' id='028c9eaf'/>
    <qualified-type-def type-id='bd23de1a' const='yes' id='38380aea'/>
    <pointer-type-def type-id='38380aea' size-in-bits='64' id='4038ec40'/>
    <qualified-type-def type-id='6ed74c83' const='yes' id='2b9ea953'/>
    <pointer-type-def type-id='2b9ea953' size-in-bits='64' id='23c4c97b'/>
    <qualified-type-def type-id='6f93e465' const='yes' id='191f88d5'/>
    <pointer-type-def type-id='191f88d5' size-in-bits='64' id='8ba4a96d'/>
    <qualified-type-def type-id='595feeb5' const='yes' id='ff6819c5'/>
    <pointer-type-def type-id='ff6819c5' size-in-bits='64' id='ffe0d33d'/>
    <qualified-type-def type-id='274a105f' const='yes' id='476dc34f'/>
    <pointer-type-def type-id='476dc34f' size-in-bits='64' id='d6ca97ff'/>
    <qualified-type-def type-id='4a2587b4' const='yes' id='7b01d424'/>
    <pointer-type-def type-id='7b01d424' size-in-bits='64' id='b1e0d20a'/>
    <qualified-type-def type-id='8867532e' const='yes' id='9dc50f1e'/>
    <pointer-type-def type-id='9dc50f1e' size-in-bits='64' id='9136eedc'/>
    <qualified-type-def type-id='7eef4c37' const='yes' id='15ffef87'/>
    <pointer-type-def type-id='15ffef87' size-in-bits='64' id='4ee64d57'/>
    <qualified-type-def type-id='893bf065' const='yes' id='eb0c2a95'/>
    <pointer-type-def type-id='eb0c2a95' size-in-bits='64' id='c3274aad'/>
    <qualified-type-def type-id='639e21b4' const='yes' id='44681084'/>
    <pointer-type-def type-id='44681084' size-in-bits='64' id='5dd241ea'/>
    <pointer-type-def type-id='e26eefb9' size-in-bits='64' id='b4174cbd'/>
    <pointer-type-def type-id='5dd241ea' size-in-bits='64' id='71fd8140'/>
    <qualified-type-def type-id='c61da9c1' const='yes' id='606c3ad1'/>
    <pointer-type-def type-id='606c3ad1' size-in-bits='64' id='c560d921'/>
    <pointer-type-def type-id='6c72b684' size-in-bits='64' id='c4cfe076'/>
    <pointer-type-def type-id='d143c766' size-in-bits='64' id='fc965100'/>
    <qualified-type-def type-id='c7b5543a' const='yes' id='f4ddd0aa'/>
    <pointer-type-def type-id='f4ddd0aa' size-in-bits='64' id='f92f3980'/>
    <qualified-type-def type-id='896393a4' const='yes' id='88434474'/>
    <pointer-type-def type-id='88434474' size-in-bits='64' id='dfe49ffa'/>
    <qualified-type-def type-id='6c6cb44e' const='yes' id='f7e3b45e'/>
    <pointer-type-def type-id='f7e3b45e' size-in-bits='64' id='af75129c'/>
    <qualified-type-def type-id='2cc1e116' const='yes' id='cf54a466'/>
    <pointer-type-def type-id='cf54a466' size-in-bits='64' id='ae3ea3a4'/>
    <pointer-type-def type-id='ae3ea3a4' size-in-bits='64' id='da9b788a'/>
    <qualified-type-def type-id='9ccd9099' const='yes' id='3e49ca89'/>
    <pointer-type-def type-id='3e49ca89' size-in-bits='64' id='b129fe99'/>
    <qualified-type-def type-id='5d56595f' const='yes' id='2445d36f'/>
    <pointer-type-def type-id='2445d36f' size-in-bits='64' id='5eeb959f'/>
    <pointer-type-def type-id='838cc4b8' size-in-bits='64' id='6ff6baea'/>
    <qualified-type-def type-id='1ae57504' const='yes' id='35085c74'/>
    <pointer-type-def type-id='35085c74' size-in-bits='64' id='da2967fa'/>
    <qualified-type-def type-id='908a2c90' const='yes' id='cad394a0'/>
    <pointer-type-def type-id='cad394a0' size-in-bits='64' id='d512d53e'/>
    <qualified-type-def type-id='0aa9f8b5' const='yes' id='5db09105'/>
    <pointer-type-def type-id='5db09105' size-in-bits='64' id='abf48cfd'/>
    <qualified-type-def type-id='0df62a96' const='yes' id='ca91f886'/>
    <pointer-type-def type-id='ca91f886' size-in-bits='64' id='8fca76c4'/>
    <qualified-type-def type-id='830db937' const='yes' id='7cfc0007'/>
    <pointer-type-def type-id='7cfc0007' size-in-bits='64' id='edb446d7'/>
    <qualified-type-def type-id='a70033bd' const='yes' id='32ee04ed'/>
    <pointer-type-def type-id='32ee04ed' size-in-bits='64' id='f3b18545'/>
    <qualified-type-def type-id='b7233bc5' const='yes' id='df0b6dd5'/>
    <pointer-type-def type-id='df0b6dd5' size-in-bits='64' id='1dfe286d'/>
    <qualified-type-def type-id='f25fcfad' const='yes' id='207db73d'/>
    <pointer-type-def type-id='207db73d' size-in-bits='64' id='3ce73935'/>
    <qualified-type-def type-id='5ab60e03' const='yes' id='3e2b3b13'/>
    <pointer-type-def type-id='3e2b3b13' size-in-bits='64' id='170e3abb'/>
    <qualified-type-def type-id='0fe57439' const='yes' id='f0154489'/>
    <pointer-type-def type-id='f0154489' size-in-bits='64' id='947b0c99'/>
    <pointer-type-def type-id='e9d6b7ef' size-in-bits='64' id='ea3dd0a3'/>
    <qualified-type-def type-id='a84c031d' const='yes' id='9b45d938'/>
    <pointer-type-def type-id='9b45d938' size-in-bits='64' id='80f4b756'/>
    <pointer-type-def type-id='403dbc71' size-in-bits='64' id='e5f872ed'/>
    <qualified-type-def type-id='80f4b756' const='yes' id='b99c00c9'/>
    <pointer-type-def type-id='b99c00c9' size-in-bits='64' id='13956559'/>
    <pointer-type-def type-id='80f4b756' size-in-bits='64' id='7d3cd834'/>
    <qualified-type-def type-id='8f92235e' const='yes' id='b9930aae'/>
    <pointer-type-def type-id='b9930aae' size-in-bits='64' id='a6798dcc'/>
    <qualified-type-def type-id='9c313c2d' const='yes' id='c3b7ba7d'/>
    <pointer-type-def type-id='c3b7ba7d' size-in-bits='64' id='713a56f5'/>
    <pointer-type-def type-id='5436ea50' size-in-bits='64' id='7998ee22'/>
    <pointer-type-def type-id='d1ac106d' size-in-bits='64' id='69a1b419'/>
    <pointer-type-def type-id='9e0a91d8' size-in-bits='64' id='ab1d601a'/>
    <pointer-type-def type-id='4efba58e' size-in-bits='64' id='1e3a2d68'/>
    <pointer-type-def type-id='05b88424' size-in-bits='64' id='a6bf84ee'/>
    <pointer-type-def type-id='4c7e4bed' size-in-bits='64' id='877ef961'/>
    <pointer-type-def type-id='5c1766ad' size-in-bits='64' id='a14fa219'/>
    <pointer-type-def type-id='57bc955d' size-in-bits='64' id='fe6e9be9'/>
    <pointer-type-def type-id='5b3d084a' size-in-bits='64' id='1af817c4'/>
    <pointer-type-def type-id='d843b523' size-in-bits='64' id='f05f46b7'/>
    <pointer-type-def type-id='1ce71f32' size-in-bits='64' id='341dd1c4'/>
    <pointer-type-def type-id='80b387f3' size-in-bits='64' id='817f6c77'/>
    <pointer-type-def type-id='7ee67639' size-in-bits='64' id='db7eb22d'/>
    <pointer-type-def type-id='b59d7dce' size-in-bits='64' id='78c01427'/>
    <pointer-type-def type-id='01d3aa28' size-in-bits='64' id='ba345752'/>
    <pointer-type-def type-id='fd6f4bc2' size-in-bits='64' id='1829d84c'/>
    <pointer-type-def type-id='82851b96' size-in-bits='64' id='10249dc8'/>
    <pointer-type-def type-id='26a72ca0' size-in-bits='64' id='a164663a'/>
    <pointer-type-def type-id='db298a98' size-in-bits='64' id='395657b2'/>
    <pointer-type-def type-id='2df0c2a9' size-in-bits='64' id='7a2a631d'/>
    <pointer-type-def type-id='ab40cd51' size-in-bits='64' id='349e4375'/>
    <pointer-type-def type-id='5968f7e9' size-in-bits='64' id='6c57a2ed'/>
    <pointer-type-def type-id='1494f6da' size-in-bits='64' id='25b39df4'/>
    <pointer-type-def type-id='12fda402' size-in-bits='64' id='e03dd2c4'/>
    <pointer-type-def type-id='86de6dfe' size-in-bits='64' id='11cba428'/>
    <pointer-type-def type-id='6ea1f73b' size-in-bits='64' id='fd857dbf'/>
    <pointer-type-def type-id='6b780662' size-in-bits='64' id='4393347c'/>
    <pointer-type-def type-id='97ef7f62' size-in-bits='64' id='64d21394'/>
    <pointer-type-def type-id='e24c0a1b' size-in-bits='64' id='a66647f7'/>
    <pointer-type-def type-id='4c2e7ed9' size-in-bits='64' id='09bb7f75'/>
    <pointer-type-def type-id='d729df8c' size-in-bits='64' id='ee0fe2fe'/>
    <pointer-type-def type-id='0541ac63' size-in-bits='64' id='fce2644f'/>
    <pointer-type-def type-id='590d2f54' size-in-bits='64' id='663fa8b6'/>
    <pointer-type-def type-id='a210b9d9' size-in-bits='64' id='6afdef35'/>
    <pointer-type-def type-id='bcac80e1' size-in-bits='64' id='07c205d5'/>
    <pointer-type-def type-id='d4e02b79' size-in-bits='64' id='6c32c9c5'/>
    <pointer-type-def type-id='c07095a1' size-in-bits='64' id='7ca8151d'/>
    <pointer-type-def type-id='7744ad5f' size-in-bits='64' id='0474dea3'/>
    <pointer-type-def type-id='ed1fce7b' size-in-bits='64' id='bd76797f'/>
    <pointer-type-def type-id='0d600101' size-in-bits='64' id='84dce975'/>
    <pointer-type-def type-id='41a3048f' size-in-bits='64' id='7384c4db'/>
    <pointer-type-def type-id='0c4a04ed' size-in-bits='64' id='972935e9'/>
    <pointer-type-def type-id='85eaa8b3' size-in-bits='64' id='cbee6bef'/>
    <pointer-type-def type-id='84063ae1' size-in-bits='64' id='9ef889d5'/>
    <pointer-type-def type-id='b9549eb6' size-in-bits='64' id='a0efcbb0'/>
    <pointer-type-def type-id='01572233' size-in-bits='64' id='4404aba7'/>
    <pointer-type-def type-id='677172ac' size-in-bits='64' id='2543c9f6'/>
    <pointer-type-def type-id='51455628' size-in-bits='64' id='b01f2bba'/>
    <pointer-type-def type-id='6554b479' size-in-bits='64' id='4d87a7dd'/>
    <pointer-type-def type-id='6d37f553' size-in-bits='64' id='76218daf'/>
    <pointer-type-def type-id='81bdb683' size-in-bits='64' id='f18a12a7'/>
    <pointer-type-def type-id='ae2eaa42' size-in-bits='64' id='0838a534'/>
    <pointer-type-def type-id='2b94b5cc' size-in-bits='64' id='0b8ce056'/>
    <pointer-type-def type-id='45c2eb86' size-in-bits='64' id='27a5abc8'/>
    <pointer-type-def type-id='8f92235e' size-in-bits='64' id='90421557'/>
    <pointer-type-def type-id='a528a717' size-in-bits='64' id='9410f27b'/>
    <pointer-type-def type-id='5c51ce20' size-in-bits='64' id='d28208aa'/>
    <pointer-type-def type-id='a2623c28' size-in-bits='64' id='d267d132'/>
    <pointer-type-def type-id='1f965177' size-in-bits='64' id='6937c053'/>
    <pointer-type-def type-id='6c6f182c' size-in-bits='64' id='5a24ad7e'/>
    <pointer-type-def type-id='fda39aa9' size-in-bits='64' id='8102f025'/>
    <pointer-type-def type-id='48b5725f' size-in-bits='64' id='eaa32e2f'/>
    <pointer-type-def type-id='ef43fc87' size-in-bits='64' id='1a83e39b'/>
    <class-decl name='backlog_btrfs' is-struct='yes' visibility='default' is-declaration-only='yes' id='a7d9a36c'/>
    <class-decl name='backlog_cursor' is-struct='yes' visibility='default' is-declaration-only='yes' id='e5e4ab97'/>
    <class-decl name='backlog_holder_set' is-struct='yes' visibility='default' is-declaration-only='yes' id='92d65518'/>
    <class-decl name='backlog_index' is-struct='yes' visibility='default' is-declaration-only='yes' id='6eb23323'/>
    <class-decl name='backlog_session' is-struct='yes' visibility='default' is-declaration-only='yes' id='fcfaeb2f'/>
    <type-decl name='void' id='48b5725f'/>
    <var-decl name='type_of_backlog_add' type-id='6afdef35' mangled-name='type_of_backlog_add' visibility='default' elf-symbol-id='type_of_backlog_add'/>
    <var-decl name='type_of_backlog_btrfs_causes' type-id='0838a534' mangled-name='type_of_backlog_btrfs_causes' visibility='default' elf-symbol-id='type_of_backlog_btrfs_causes'/>
    <var-decl name='type_of_backlog_btrfs_close' type-id='9410f27b' mangled-name='type_of_backlog_btrfs_close' visibility='default' elf-symbol-id='type_of_backlog_btrfs_close'/>
    <var-decl name='type_of_backlog_btrfs_compact' type-id='ba345752' mangled-name='type_of_backlog_btrfs_compact' visibility='default' elf-symbol-id='type_of_backlog_btrfs_compact'/>
    <var-decl name='type_of_backlog_btrfs_damage' type-id='10249dc8' mangled-name='type_of_backlog_btrfs_damage' visibility='default' elf-symbol-id='type_of_backlog_btrfs_damage'/>
    <var-decl name='type_of_backlog_btrfs_devices' type-id='349e4375' mangled-name='type_of_backlog_btrfs_devices' visibility='default' elf-symbol-id='type_of_backlog_btrfs_devices'/>
    <var-decl name='type_of_backlog_btrfs_explain' type-id='e03dd2c4' mangled-name='type_of_backlog_btrfs_explain' visibility='default' elf-symbol-id='type_of_backlog_btrfs_explain'/>
    <var-decl name='type_of_backlog_btrfs_find_failed_read' type-id='4393347c' mangled-name='type_of_backlog_btrfs_find_failed_read' visibility='default' elf-symbol-id='type_of_backlog_btrfs_find_failed_read'/>
    <var-decl name='type_of_backlog_btrfs_find_subvolume' type-id='395657b2' mangled-name='type_of_backlog_btrfs_find_subvolume' visibility='default' elf-symbol-id='type_of_backlog_btrfs_find_subvolume'/>
    <var-decl name='type_of_backlog_btrfs_get_summary' type-id='1829d84c' mangled-name='type_of_backlog_btrfs_get_summary' visibility='default' elf-symbol-id='type_of_backlog_btrfs_get_summary'/>
    <var-decl name='type_of_backlog_btrfs_index' type-id='b3a8cf6f' mangled-name='type_of_backlog_btrfs_index' visibility='default' elf-symbol-id='type_of_backlog_btrfs_index'/>
    <var-decl name='type_of_backlog_btrfs_losses' type-id='25b39df4' mangled-name='type_of_backlog_btrfs_losses' visibility='default' elf-symbol-id='type_of_backlog_btrfs_losses'/>
    <var-decl name='type_of_backlog_btrfs_map_address' type-id='11cba428' mangled-name='type_of_backlog_btrfs_map_address' visibility='default' elf-symbol-id='type_of_backlog_btrfs_map_address'/>
    <var-decl name='type_of_backlog_btrfs_open' type-id='b01f2bba' mangled-name='type_of_backlog_btrfs_open' visibility='default' elf-symbol-id='type_of_backlog_btrfs_open'/>
    <var-decl name='type_of_backlog_btrfs_owners' type-id='a164663a' mangled-name='type_of_backlog_btrfs_owners' visibility='default' elf-symbol-id='type_of_backlog_btrfs_owners'/>
    <var-decl name='type_of_backlog_btrfs_paths' type-id='fd857dbf' mangled-name='type_of_backlog_btrfs_paths' visibility='default' elf-symbol-id='type_of_backlog_btrfs_paths'/>
    <var-decl name='type_of_backlog_btrfs_probe' type-id='4404aba7' mangled-name='type_of_backlog_btrfs_probe' visibility='default' elf-symbol-id='type_of_backlog_btrfs_probe'/>
    <var-decl name='type_of_backlog_btrfs_reclaim' type-id='7a2a631d' mangled-name='type_of_backlog_btrfs_reclaim' visibility='default' elf-symbol-id='type_of_backlog_btrfs_reclaim'/>
    <var-decl name='type_of_backlog_btrfs_refresh' type-id='ba345752' mangled-name='type_of_backlog_btrfs_refresh' visibility='default' elf-symbol-id='type_of_backlog_btrfs_refresh'/>
    <var-decl name='type_of_backlog_btrfs_subvolume_count' type-id='0b8ce056' mangled-name='type_of_backlog_btrfs_subvolume_count' visibility='default' elf-symbol-id='type_of_backlog_btrfs_subvolume_count'/>
    <var-decl name='type_of_backlog_btrfs_subvolume_of' type-id='b4174cbd' mangled-name='type_of_backlog_btrfs_subvolume_of' visibility='default' elf-symbol-id='type_of_backlog_btrfs_subvolume_of'/>
    <var-decl name='type_of_backlog_btrfs_verify' type-id='6c57a2ed' mangled-name='type_of_backlog_btrfs_verify' visibility='default' elf-symbol-id='type_of_backlog_btrfs_verify'/>
    <var-decl name='type_of_backlog_check' type-id='7384c4db' mangled-name='type_of_backlog_check' visibility='default' elf-symbol-id='type_of_backlog_check'/>
    <var-decl name='type_of_backlog_checkpoint' type-id='09bb7f75' mangled-name='type_of_backlog_checkpoint' visibility='default' elf-symbol-id='type_of_backlog_checkpoint'/>
    <var-decl name='type_of_backlog_clear' type-id='a66647f7' mangled-name='type_of_backlog_clear' visibility='default' elf-symbol-id='type_of_backlog_clear'/>
    <var-decl name='type_of_backlog_clone' type-id='bd76797f' mangled-name='type_of_backlog_clone' visibility='default' elf-symbol-id='type_of_backlog_clone'/>
    <var-decl name='type_of_backlog_close' type-id='d267d132' mangled-name='type_of_backlog_close' visibility='default' elf-symbol-id='type_of_backlog_close'/>
    <var-decl name='type_of_backlog_commit' type-id='972935e9' mangled-name='type_of_backlog_commit' visibility='default' elf-symbol-id='type_of_backlog_commit'/>
    <var-decl name='type_of_backlog_compact' type-id='07c205d5' mangled-name='type_of_backlog_compact' visibility='default' elf-symbol-id='type_of_backlog_compact'/>
    <var-decl name='type_of_backlog_compaction_due' type-id='ab1d601a' mangled-name='type_of_backlog_compaction_due' visibility='default' elf-symbol-id='type_of_backlog_compaction_due'/>
    <var-decl name='type_of_backlog_create_line' type-id='7ca8151d' mangled-name='type_of_backlog_create_line' visibility='default' elf-symbol-id='type_of_backlog_create_line'/>
    <var-decl name='type_of_backlog_cursor_cancel' type-id='d28208aa' mangled-name='type_of_backlog_cursor_cancel' visibility='default' elf-symbol-id='type_of_backlog_cursor_cancel'/>
    <var-decl name='type_of_backlog_cursor_close' type-id='d28208aa' mangled-name='type_of_backlog_cursor_close' visibility='default' elf-symbol-id='type_of_backlog_cursor_close'/>
    <var-decl name='type_of_backlog_cursor_is_negative' type-id='7998ee22' mangled-name='type_of_backlog_cursor_is_negative' visibility='default' elf-symbol-id='type_of_backlog_cursor_is_negative'/>
    <var-decl name='type_of_backlog_cursor_next' type-id='64d21394' mangled-name='type_of_backlog_cursor_next' visibility='default' elf-symbol-id='type_of_backlog_cursor_next'/>
    <var-decl name='type_of_backlog_describe_command' type-id='fc965100' mangled-name='type_of_backlog_describe_command' visibility='default' elf-symbol-id='type_of_backlog_describe_command'/>
    <var-decl name='type_of_backlog_describe_session' type-id='c4cfe076' mangled-name='type_of_backlog_describe_session' visibility='default' elf-symbol-id='type_of_backlog_describe_session'/>
    <var-decl name='type_of_backlog_destroy' type-id='a0efcbb0' mangled-name='type_of_backlog_destroy' visibility='default' elf-symbol-id='type_of_backlog_destroy'/>
    <var-decl name='type_of_backlog_drop_line' type-id='7ca8151d' mangled-name='type_of_backlog_drop_line' visibility='default' elf-symbol-id='type_of_backlog_drop_line'/>
    <var-decl name='type_of_backlog_drop_snapshot' type-id='84dce975' mangled-name='type_of_backlog_drop_snapshot' visibility='default' elf-symbol-id='type_of_backlog_drop_snapshot'/>
    <var-decl name='type_of_backlog_error_message' type-id='e5f872ed' mangled-name='type_of_backlog_error_message' visibility='default' elf-symbol-id='type_of_backlog_error_message'/>
    <var-decl name='type_of_backlog_error_set' type-id='76218daf' mangled-name='type_of_backlog_error_set' visibility='default' elf-symbol-id='type_of_backlog_error_set'/>
    <var-decl name='type_of_backlog_find_holder' type-id='6c32c9c5' mangled-name='type_of_backlog_find_holder' visibility='default' elf-symbol-id='type_of_backlog_find_holder'/>
    <var-decl name='type_of_backlog_get_stats' type-id='9ef889d5' mangled-name='type_of_backlog_get_stats' visibility='default' elf-symbol-id='type_of_backlog_get_stats'/>
    <var-decl name='type_of_backlog_holder_set_contains' type-id='69a1b419' mangled-name='type_of_backlog_holder_set_contains' visibility='default' elf-symbol-id='type_of_backlog_holder_set_contains'/>
    <var-decl name='type_of_backlog_holder_set_number' type-id='27a5abc8' mangled-name='type_of_backlog_holder_set_number' visibility='default' elf-symbol-id='type_of_backlog_holder_set_number'/>
    <var-decl name='type_of_backlog_holder_set_size' type-id='27a5abc8' mangled-name='type_of_backlog_holder_set_size' visibility='default' elf-symbol-id='type_of_backlog_holder_set_size'/>
    <var-decl name='type_of_backlog_holder_set_spans' type-id='6ff6baea' mangled-name='type_of_backlog_holder_set_spans' visibility='default' elf-symbol-id='type_of_backlog_holder_set_spans'/>
    <var-decl name='type_of_backlog_host_state' type-id='1a83e39b' mangled-name='type_of_backlog_host_state' visibility='default' elf-symbol-id='type_of_backlog_host_state'/>
    <var-decl name='type_of_backlog_last_checkpoint' type-id='f18a12a7' mangled-name='type_of_backlog_last_checkpoint' visibility='default' elf-symbol-id='type_of_backlog_last_checkpoint'/>
    <var-decl name='type_of_backlog_list_holders' type-id='ee0fe2fe' mangled-name='type_of_backlog_list_holders' visibility='default' elf-symbol-id='type_of_backlog_list_holders'/>
    <var-decl name='type_of_backlog_move_extents' type-id='fce2644f' mangled-name='type_of_backlog_move_extents' visibility='default' elf-symbol-id='type_of_backlog_move_extents'/>
    <var-decl name='type_of_backlog_open' type-id='4d87a7dd' mangled-name='type_of_backlog_open' visibility='default' elf-symbol-id='type_of_backlog_open'/>
    <var-decl name='type_of_backlog_query' type-id='663fa8b6' mangled-name='type_of_backlog_query' visibility='default' elf-symbol-id='type_of_backlog_query'/>
    <var-decl name='type_of_backlog_release' type-id='e5f872ed' mangled-name='type_of_backlog_release' visibility='default' elf-symbol-id='type_of_backlog_release'/>
    <var-decl name='type_of_backlog_reload' type-id='a66647f7' mangled-name='type_of_backlog_reload' visibility='default' elf-symbol-id='type_of_backlog_reload'/>
    <var-decl name='type_of_backlog_remove' type-id='6afdef35' mangled-name='type_of_backlog_remove' visibility='default' elf-symbol-id='type_of_backlog_remove'/>
    <var-decl name='type_of_backlog_rows_free' type-id='6937c053' mangled-name='type_of_backlog_rows_free' visibility='default' elf-symbol-id='type_of_backlog_rows_free'/>
    <var-decl name='type_of_backlog_rows_get' type-id='ea3dd0a3' mangled-name='type_of_backlog_rows_get' visibility='default' elf-symbol-id='type_of_backlog_rows_get'/>
    <var-decl name='type_of_backlog_session_close' type-id='5a24ad7e' mangled-name='type_of_backlog_session_close' visibility='default' elf-symbol-id='type_of_backlog_session_close'/>
    <var-decl name='type_of_backlog_session_open' type-id='2543c9f6' mangled-name='type_of_backlog_session_open' visibility='default' elf-symbol-id='type_of_backlog_session_open'/>
    <var-decl name='type_of_backlog_session_run' type-id='cbee6bef' mangled-name='type_of_backlog_session_run' visibility='default' elf-symbol-id='type_of_backlog_session_run'/>
    <var-decl name='type_of_backlog_snapshot' type-id='0474dea3' mangled-name='type_of_backlog_snapshot' visibility='default' elf-symbol-id='type_of_backlog_snapshot'/>
    <var-decl name='constant_BACKLOG_BTRFS_CAUSE_DATABASE' type-id='89f208e5' mangled-name='constant_BACKLOG_BTRFS_CAUSE_DATABASE' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_CAUSE_DATABASE'/>
    <var-decl name='constant_BACKLOG_BTRFS_CAUSE_DEVICES' type-id='e9d8d973' mangled-name='constant_BACKLOG_BTRFS_CAUSE_DEVICES' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_CAUSE_DEVICES'/>
    <var-decl name='constant_BACKLOG_BTRFS_CAUSE_FEED' type-id='ea9aa5d4' mangled-name='constant_BACKLOG_BTRFS_CAUSE_FEED' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_CAUSE_FEED'/>
    <var-decl name='constant_BACKLOG_BTRFS_CAUSE_INDEX_DAMAGED' type-id='25a18da8' mangled-name='constant_BACKLOG_BTRFS_CAUSE_INDEX_DAMAGED' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_CAUSE_INDEX_DAMAGED'/>
    <var-decl name='constant_BACKLOG_BTRFS_CAUSE_LOST_BLOCK' type-id='7b24217c' mangled-name='constant_BACKLOG_BTRFS_CAUSE_LOST_BLOCK' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_CAUSE_LOST_BLOCK'/>
    <var-decl name='constant_BACKLOG_BTRFS_CAUSE_NOT_REFRESHED' type-id='703547c0' mangled-name='constant_BACKLOG_BTRFS_CAUSE_NOT_REFRESHED' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_CAUSE_NOT_REFRESHED'/>
    <var-decl name='constant_BACKLOG_BTRFS_CAUSE_NO_PATH' type-id='d2b08baf' mangled-name='constant_BACKLOG_BTRFS_CAUSE_NO_PATH' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_CAUSE_NO_PATH'/>
    <var-decl name='constant_BACKLOG_BTRFS_CAUSE_UNCOMMITTED' type-id='376f9003' mangled-name='constant_BACKLOG_BTRFS_CAUSE_UNCOMMITTED' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_CAUSE_UNCOMMITTED'/>
    <var-decl name='constant_BACKLOG_BTRFS_CAUSE_UNUSED_PART' type-id='32e34452' mangled-name='constant_BACKLOG_BTRFS_CAUSE_UNUSED_PART' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_CAUSE_UNUSED_PART'/>
    <var-decl name='constant_BACKLOG_BTRFS_CAUSE_VOLUME_DAMAGED' type-id='d13ef17e' mangled-name='constant_BACKLOG_BTRFS_CAUSE_VOLUME_DAMAGED' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_CAUSE_VOLUME_DAMAGED'/>
    <var-decl name='constant_BACKLOG_BTRFS_CONDITION_BACKUP_ROOT' type-id='da711a81' mangled-name='constant_BACKLOG_BTRFS_CONDITION_BACKUP_ROOT' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_CONDITION_BACKUP_ROOT'/>
    <var-decl name='constant_BACKLOG_BTRFS_CONDITION_CLEANING' type-id='20a31871' mangled-name='constant_BACKLOG_BTRFS_CONDITION_CLEANING' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_CONDITION_CLEANING'/>
    <var-decl name='constant_BACKLOG_BTRFS_CONDITION_DEGRADED' type-id='041cdb68' mangled-name='constant_BACKLOG_BTRFS_CONDITION_DEGRADED' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_CONDITION_DEGRADED'/>
    <var-decl name='constant_BACKLOG_BTRFS_CONDITION_INCOMPLETE' type-id='313cdeb2' mangled-name='constant_BACKLOG_BTRFS_CONDITION_INCOMPLETE' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_CONDITION_INCOMPLETE'/>
    <var-decl name='constant_BACKLOG_BTRFS_CONDITION_KERNEL_FED' type-id='6e6e3147' mangled-name='constant_BACKLOG_BTRFS_CONDITION_KERNEL_FED' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_CONDITION_KERNEL_FED'/>
    <var-decl name='constant_BACKLOG_BTRFS_CONDITION_LOG_TREE' type-id='c144259d' mangled-name='constant_BACKLOG_BTRFS_CONDITION_LOG_TREE' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_CONDITION_LOG_TREE'/>
    <var-decl name='constant_BACKLOG_BTRFS_CONDITION_MIXED_COMMITS' type-id='dbe37758' mangled-name='constant_BACKLOG_BTRFS_CONDITION_MIXED_COMMITS' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_CONDITION_MIXED_COMMITS'/>
    <var-decl name='constant_BACKLOG_BTRFS_CONDITION_RELOCATING' type-id='8db47d32' mangled-name='constant_BACKLOG_BTRFS_CONDITION_RELOCATING' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_CONDITION_RELOCATING'/>
    <var-decl name='constant_BACKLOG_BTRFS_CONDITION_TEMPORARY' type-id='f5ea7621' mangled-name='constant_BACKLOG_BTRFS_CONDITION_TEMPORARY' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_CONDITION_TEMPORARY'/>
    <var-decl name='constant_BACKLOG_BTRFS_COPIES_MAX' type-id='62a52ba0' mangled-name='constant_BACKLOG_BTRFS_COPIES_MAX' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_COPIES_MAX'/>
    <var-decl name='constant_BACKLOG_BTRFS_DAMAGE_MISSING' type-id='1dbc2992' mangled-name='constant_BACKLOG_BTRFS_DAMAGE_MISSING' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_DAMAGE_MISSING'/>
    <var-decl name='constant_BACKLOG_BTRFS_DAMAGE_UNCHECKED' type-id='a44b796e' mangled-name='constant_BACKLOG_BTRFS_DAMAGE_UNCHECKED' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_DAMAGE_UNCHECKED'/>
    <var-decl name='constant_BACKLOG_BTRFS_DEVICE_MISSING' type-id='a1ad67b1' mangled-name='constant_BACKLOG_BTRFS_DEVICE_MISSING' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_DEVICE_MISSING'/>
    <var-decl name='constant_BACKLOG_BTRFS_DEVICE_OUTDATED' type-id='ef3c8787' mangled-name='constant_BACKLOG_BTRFS_DEVICE_OUTDATED' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_DEVICE_OUTDATED'/>
    <var-decl name='constant_BACKLOG_BTRFS_DEVICE_SHORT' type-id='481a7b03' mangled-name='constant_BACKLOG_BTRFS_DEVICE_SHORT' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_DEVICE_SHORT'/>
    <var-decl name='constant_BACKLOG_BTRFS_DEVICE_SOURCE' type-id='eeca4546' mangled-name='constant_BACKLOG_BTRFS_DEVICE_SOURCE' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_DEVICE_SOURCE'/>
    <var-decl name='constant_BACKLOG_BTRFS_KIND_DATA' type-id='5865d623' mangled-name='constant_BACKLOG_BTRFS_KIND_DATA' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_KIND_DATA'/>
    <var-decl name='constant_BACKLOG_BTRFS_KIND_INTERNAL' type-id='f6cf842a' mangled-name='constant_BACKLOG_BTRFS_KIND_INTERNAL' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_KIND_INTERNAL'/>
    <var-decl name='constant_BACKLOG_BTRFS_KIND_METADATA' type-id='bd1881e6' mangled-name='constant_BACKLOG_BTRFS_KIND_METADATA' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_KIND_METADATA'/>
    <var-decl name='constant_BACKLOG_BTRFS_KIND_ROOM' type-id='d6fc22dc' mangled-name='constant_BACKLOG_BTRFS_KIND_ROOM' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_KIND_ROOM'/>
    <var-decl name='constant_BACKLOG_BTRFS_KIND_UNKNOWN' type-id='a81746fb' mangled-name='constant_BACKLOG_BTRFS_KIND_UNKNOWN' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_KIND_UNKNOWN'/>
    <var-decl name='constant_BACKLOG_BTRFS_LOGICAL' type-id='3197c397' mangled-name='constant_BACKLOG_BTRFS_LOGICAL' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_LOGICAL'/>
    <var-decl name='constant_BACKLOG_BTRFS_OPEN_FEED_KERNEL' type-id='1a2c6473' mangled-name='constant_BACKLOG_BTRFS_OPEN_FEED_KERNEL' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_OPEN_FEED_KERNEL'/>
    <var-decl name='constant_BACKLOG_BTRFS_OPEN_NO_REFRESH' type-id='0aed5c9e' mangled-name='constant_BACKLOG_BTRFS_OPEN_NO_REFRESH' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_OPEN_NO_REFRESH'/>
    <var-decl name='constant_BACKLOG_BTRFS_OPEN_PARTIAL' type-id='4c3aebae' mangled-name='constant_BACKLOG_BTRFS_OPEN_PARTIAL' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_OPEN_PARTIAL'/>
    <var-decl name='constant_BACKLOG_BTRFS_OPEN_SEED_KERNEL' type-id='31b445a0' mangled-name='constant_BACKLOG_BTRFS_OPEN_SEED_KERNEL' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_OPEN_SEED_KERNEL'/>
    <var-decl name='constant_BACKLOG_BTRFS_OPEN_SPARE_VOLUME' type-id='2e07fef3' mangled-name='constant_BACKLOG_BTRFS_OPEN_SPARE_VOLUME' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_OPEN_SPARE_VOLUME'/>
    <var-decl name='constant_BACKLOG_BTRFS_OPEN_SYNC' type-id='013883ee' mangled-name='constant_BACKLOG_BTRFS_OPEN_SYNC' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_OPEN_SYNC'/>
    <var-decl name='constant_BACKLOG_BTRFS_OPEN_SYNC_IF_SOUND' type-id='3e428844' mangled-name='constant_BACKLOG_BTRFS_OPEN_SYNC_IF_SOUND' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_OPEN_SYNC_IF_SOUND'/>
    <var-decl name='constant_BACKLOG_BTRFS_PATHS_ALL_NAMES' type-id='67649583' mangled-name='constant_BACKLOG_BTRFS_PATHS_ALL_NAMES' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_PATHS_ALL_NAMES'/>
    <var-decl name='constant_BACKLOG_BTRFS_ROLE_CLONE' type-id='a7d4ee6e' mangled-name='constant_BACKLOG_BTRFS_ROLE_CLONE' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_ROLE_CLONE'/>
    <var-decl name='constant_BACKLOG_BTRFS_ROLE_LIVE' type-id='e5b922ab' mangled-name='constant_BACKLOG_BTRFS_ROLE_LIVE' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_ROLE_LIVE'/>
    <var-decl name='constant_BACKLOG_BTRFS_ROLE_ROOM' type-id='6b42c166' mangled-name='constant_BACKLOG_BTRFS_ROLE_ROOM' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_ROLE_ROOM'/>
    <var-decl name='constant_BACKLOG_BTRFS_ROLE_SNAPSHOT' type-id='c2546cc9' mangled-name='constant_BACKLOG_BTRFS_ROLE_SNAPSHOT' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_ROLE_SNAPSHOT'/>
    <var-decl name='constant_BACKLOG_BTRFS_SOURCE_DATABASE' type-id='0e6eb2f7' mangled-name='constant_BACKLOG_BTRFS_SOURCE_DATABASE' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_SOURCE_DATABASE'/>
    <var-decl name='constant_BACKLOG_BTRFS_SOURCE_FOREIGN' type-id='40a648ea' mangled-name='constant_BACKLOG_BTRFS_SOURCE_FOREIGN' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_SOURCE_FOREIGN'/>
    <var-decl name='constant_BACKLOG_BTRFS_SOURCE_MOUNTED' type-id='fd19dbba' mangled-name='constant_BACKLOG_BTRFS_SOURCE_MOUNTED' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_SOURCE_MOUNTED'/>
    <var-decl name='constant_BACKLOG_BTRFS_SOURCE_ROOM' type-id='b678c3c9' mangled-name='constant_BACKLOG_BTRFS_SOURCE_ROOM' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_SOURCE_ROOM'/>
    <var-decl name='constant_BACKLOG_BTRFS_SOURCE_UNMOUNTED' type-id='36b5a3ef' mangled-name='constant_BACKLOG_BTRFS_SOURCE_UNMOUNTED' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_SOURCE_UNMOUNTED'/>
    <var-decl name='constant_BACKLOG_BTRFS_SUBVOLUME_DEFAULT' type-id='cbb6252e' mangled-name='constant_BACKLOG_BTRFS_SUBVOLUME_DEFAULT' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_SUBVOLUME_DEFAULT'/>
    <var-decl name='constant_BACKLOG_BTRFS_SUBVOLUME_READ_ONLY' type-id='fc5fa828' mangled-name='constant_BACKLOG_BTRFS_SUBVOLUME_READ_ONLY' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_SUBVOLUME_READ_ONLY'/>
    <var-decl name='constant_BACKLOG_BTRFS_SUBVOLUME_STALE' type-id='37dbb3ce' mangled-name='constant_BACKLOG_BTRFS_SUBVOLUME_STALE' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_SUBVOLUME_STALE'/>
    <var-decl name='constant_BACKLOG_BTRFS_UNKNOWN_OFFSET' type-id='0cd9b3a8' mangled-name='constant_BACKLOG_BTRFS_UNKNOWN_OFFSET' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_UNKNOWN_OFFSET'/>
    <var-decl name='constant_BACKLOG_BTRFS_UNOWNED_AWAITING_CLEANUP' type-id='f50e1310' mangled-name='constant_BACKLOG_BTRFS_UNOWNED_AWAITING_CLEANUP' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_UNOWNED_AWAITING_CLEANUP'/>
    <var-decl name='constant_BACKLOG_BTRFS_UNOWNED_FREE' type-id='ef846b23' mangled-name='constant_BACKLOG_BTRFS_UNOWNED_FREE' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_UNOWNED_FREE'/>
    <var-decl name='constant_BACKLOG_BTRFS_UNOWNED_NEEDS_VOLUME' type-id='53967711' mangled-name='constant_BACKLOG_BTRFS_UNOWNED_NEEDS_VOLUME' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_UNOWNED_NEEDS_VOLUME'/>
    <var-decl name='constant_BACKLOG_BTRFS_UNOWNED_NOT_DATA' type-id='c205f22f' mangled-name='constant_BACKLOG_BTRFS_UNOWNED_NOT_DATA' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_UNOWNED_NOT_DATA'/>
    <var-decl name='constant_BACKLOG_BTRFS_UNOWNED_NO_CHUNK' type-id='a871a16c' mangled-name='constant_BACKLOG_BTRFS_UNOWNED_NO_CHUNK' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_UNOWNED_NO_CHUNK'/>
    <var-decl name='constant_BACKLOG_BTRFS_UNOWNED_TOO_NEW' type-id='578c298c' mangled-name='constant_BACKLOG_BTRFS_UNOWNED_TOO_NEW' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_UNOWNED_TOO_NEW'/>
    <var-decl name='constant_BACKLOG_BTRFS_UNOWNED_UNUSED_PART' type-id='a1c35921' mangled-name='constant_BACKLOG_BTRFS_UNOWNED_UNUSED_PART' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_UNOWNED_UNUSED_PART'/>
    <var-decl name='constant_BACKLOG_BTRFS_UUID_BYTES' type-id='777d36eb' mangled-name='constant_BACKLOG_BTRFS_UUID_BYTES' visibility='default' elf-symbol-id='constant_BACKLOG_BTRFS_UUID_BYTES'/>
    <var-decl name='constant_BACKLOG_BUSY' type-id='cabb5c51' mangled-name='constant_BACKLOG_BUSY' visibility='default' elf-symbol-id='constant_BACKLOG_BUSY'/>
    <var-decl name='constant_BACKLOG_COMPACT_ALL' type-id='7d0618b9' mangled-name='constant_BACKLOG_COMPACT_ALL' visibility='default' elf-symbol-id='constant_BACKLOG_COMPACT_ALL'/>
    <var-decl name='constant_BACKLOG_COMPACT_DUE' type-id='b56c79c0' mangled-name='constant_BACKLOG_COMPACT_DUE' visibility='default' elf-symbol-id='constant_BACKLOG_COMPACT_DUE'/>
    <var-decl name='constant_BACKLOG_COMPRESSED' type-id='a38f16a9' mangled-name='constant_BACKLOG_COMPRESSED' visibility='default' elf-symbol-id='constant_BACKLOG_COMPRESSED'/>
    <var-decl name='constant_BACKLOG_DAMAGED' type-id='02024fb3' mangled-name='constant_BACKLOG_DAMAGED' visibility='default' elf-symbol-id='constant_BACKLOG_DAMAGED'/>
    <var-decl name='constant_BACKLOG_EXISTS' type-id='ede3cc04' mangled-name='constant_BACKLOG_EXISTS' visibility='default' elf-symbol-id='constant_BACKLOG_EXISTS'/>
    <var-decl name='constant_BACKLOG_HEAD' type-id='6b2a4d26' mangled-name='constant_BACKLOG_HEAD' visibility='default' elf-symbol-id='constant_BACKLOG_HEAD'/>
    <var-decl name='constant_BACKLOG_HOST_STATE_BYTES_MAX' type-id='0866c961' mangled-name='constant_BACKLOG_HOST_STATE_BYTES_MAX' visibility='default' elf-symbol-id='constant_BACKLOG_HOST_STATE_BYTES_MAX'/>
    <var-decl name='constant_BACKLOG_INTERNAL' type-id='bd168efd' mangled-name='constant_BACKLOG_INTERNAL' visibility='default' elf-symbol-id='constant_BACKLOG_INTERNAL'/>
    <var-decl name='constant_BACKLOG_INVALID' type-id='a1b0fdd7' mangled-name='constant_BACKLOG_INVALID' visibility='default' elf-symbol-id='constant_BACKLOG_INVALID'/>
    <var-decl name='constant_BACKLOG_IO' type-id='c1e8c658' mangled-name='constant_BACKLOG_IO' visibility='default' elf-symbol-id='constant_BACKLOG_IO'/>
    <var-decl name='constant_BACKLOG_METADATA' type-id='3515ad61' mangled-name='constant_BACKLOG_METADATA' visibility='default' elf-symbol-id='constant_BACKLOG_METADATA'/>
    <var-decl name='constant_BACKLOG_NOT_FOUND' type-id='4c0e4aca' mangled-name='constant_BACKLOG_NOT_FOUND' visibility='default' elf-symbol-id='constant_BACKLOG_NOT_FOUND'/>
    <var-decl name='constant_BACKLOG_NO_MEMORY' type-id='ef00c167' mangled-name='constant_BACKLOG_NO_MEMORY' visibility='default' elf-symbol-id='constant_BACKLOG_NO_MEMORY'/>
    <var-decl name='constant_BACKLOG_NO_SPACE' type-id='bd17221a' mangled-name='constant_BACKLOG_NO_SPACE' visibility='default' elf-symbol-id='constant_BACKLOG_NO_SPACE'/>
    <var-decl name='constant_BACKLOG_OK' type-id='fde3149e' mangled-name='constant_BACKLOG_OK' visibility='default' elf-symbol-id='constant_BACKLOG_OK'/>
    <var-decl name='constant_BACKLOG_OPEN_CREATE' type-id='34a69421' mangled-name='constant_BACKLOG_OPEN_CREATE' visibility='default' elf-symbol-id='constant_BACKLOG_OPEN_CREATE'/>
    <var-decl name='constant_BACKLOG_OPEN_WAIT' type-id='0a3a28bc' mangled-name='constant_BACKLOG_OPEN_WAIT' visibility='default' elf-symbol-id='constant_BACKLOG_OPEN_WAIT'/>
    <var-decl name='constant_BACKLOG_OPEN_WRITE' type-id='897e69d8' mangled-name='constant_BACKLOG_OPEN_WRITE' visibility='default' elf-symbol-id='constant_BACKLOG_OPEN_WRITE'/>
    <var-decl name='constant_BACKLOG_PAGE_BYTES' type-id='2b7a947b' mangled-name='constant_BACKLOG_PAGE_BYTES' visibility='default' elf-symbol-id='constant_BACKLOG_PAGE_BYTES'/>
    <var-decl name='constant_BACKLOG_PERMISSION' type-id='55c8eceb' mangled-name='constant_BACKLOG_PERMISSION' visibility='default' elf-symbol-id='constant_BACKLOG_PERMISSION'/>
    <var-decl name='constant_BACKLOG_PREALLOCATED' type-id='cca8309a' mangled-name='constant_BACKLOG_PREALLOCATED' visibility='default' elf-symbol-id='constant_BACKLOG_PREALLOCATED'/>
    <var-decl name='constant_BACKLOG_QUERY_WHOLE_EXTENT' type-id='2cf38015' mangled-name='constant_BACKLOG_QUERY_WHOLE_EXTENT' visibility='default' elf-symbol-id='constant_BACKLOG_QUERY_WHOLE_EXTENT'/>
    <var-decl name='constant_BACKLOG_STATUS_ROOM' type-id='996c4464' mangled-name='constant_BACKLOG_STATUS_ROOM' visibility='default' elf-symbol-id='constant_BACKLOG_STATUS_ROOM'/>
    <var-decl name='constant_BACKLOG_STOPPED' type-id='b578c135' mangled-name='constant_BACKLOG_STOPPED' visibility='default' elf-symbol-id='constant_BACKLOG_STOPPED'/>
    <var-decl name='constant_BACKLOG_TYPE_FLAG' type-id='c04649e3' mangled-name='constant_BACKLOG_TYPE_FLAG' visibility='default' elf-symbol-id='constant_BACKLOG_TYPE_FLAG'/>
    <var-decl name='constant_BACKLOG_TYPE_NAME' type-id='7eb54a12' mangled-name='constant_BACKLOG_TYPE_NAME' visibility='default' elf-symbol-id='constant_BACKLOG_TYPE_NAME'/>
    <var-decl name='constant_BACKLOG_TYPE_NUMBER' type-id='e91000e4' mangled-name='constant_BACKLOG_TYPE_NUMBER' visibility='default' elf-symbol-id='constant_BACKLOG_TYPE_NUMBER'/>
    <var-decl name='constant_BACKLOG_TYPE_NUMBERS' type-id='9b312015' mangled-name='constant_BACKLOG_TYPE_NUMBERS' visibility='default' elf-symbol-id='constant_BACKLOG_TYPE_NUMBERS'/>
    <var-decl name='constant_BACKLOG_TYPE_SIZE' type-id='aa576e68' mangled-name='constant_BACKLOG_TYPE_SIZE' visibility='default' elf-symbol-id='constant_BACKLOG_TYPE_SIZE'/>
    <var-decl name='constant_BACKLOG_TYPE_TEXT' type-id='d8fda0ba' mangled-name='constant_BACKLOG_TYPE_TEXT' visibility='default' elf-symbol-id='constant_BACKLOG_TYPE_TEXT'/>
    <var-decl name='constant_BACKLOG_UNSUPPORTED' type-id='59c24bb3' mangled-name='constant_BACKLOG_UNSUPPORTED' visibility='default' elf-symbol-id='constant_BACKLOG_UNSUPPORTED'/>
    <var-decl name='constant_BACKLOG_VALUE_ABSENT' type-id='a0db110f' mangled-name='constant_BACKLOG_VALUE_ABSENT' visibility='default' elf-symbol-id='constant_BACKLOG_VALUE_ABSENT'/>
    <var-decl name='constant_BACKLOG_VALUE_FLAG' type-id='6e25b438' mangled-name='constant_BACKLOG_VALUE_FLAG' visibility='default' elf-symbol-id='constant_BACKLOG_VALUE_FLAG'/>
    <var-decl name='constant_BACKLOG_VALUE_NEGATIVE' type-id='e86c2279' mangled-name='constant_BACKLOG_VALUE_NEGATIVE' visibility='default' elf-symbol-id='constant_BACKLOG_VALUE_NEGATIVE'/>
    <var-decl name='constant_BACKLOG_VALUE_NULL' type-id='b7511887' mangled-name='constant_BACKLOG_VALUE_NULL' visibility='default' elf-symbol-id='constant_BACKLOG_VALUE_NULL'/>
    <var-decl name='constant_BACKLOG_VALUE_NUMBER' type-id='accefe03' mangled-name='constant_BACKLOG_VALUE_NUMBER' visibility='default' elf-symbol-id='constant_BACKLOG_VALUE_NUMBER'/>
    <var-decl name='constant_BACKLOG_VALUE_NUMBERS' type-id='59da57f0' mangled-name='constant_BACKLOG_VALUE_NUMBERS' visibility='default' elf-symbol-id='constant_BACKLOG_VALUE_NUMBERS'/>
    <var-decl name='constant_BACKLOG_VALUE_TEXT' type-id='9fba8f45' mangled-name='constant_BACKLOG_VALUE_TEXT' visibility='default' elf-symbol-id='constant_BACKLOG_VALUE_TEXT'/>
    <function-type size-in-bits='64' id='b51192e3'>
      <parameter type-id='dd6f38ba'/>
      <return type-id='e5e251e3'/>
    </function-type>
    <function-type size-in-bits='64' id='81bdb683'>
      <parameter type-id='da2967fa'/>
      <return type-id='c865e4b4'/>
    </function-type>
    <function-type size-in-bits='64' id='e26eefb9'>
      <parameter type-id='028c9eaf'/>
      <parameter type-id='8f92235e'/>
      <return type-id='5dd241ea'/>
    </function-type>
    <function-type size-in-bits='64' id='6c72b684'>
      <return type-id='c560d921'/>
    </function-type>
    <function-type size-in-bits='64' id='d143c766'>
      <parameter type-id='b59d7dce'/>
      <return type-id='c560d921'/>
    </function-type>
    <function-type size-in-bits='64' id='838cc4b8'>
      <parameter type-id='b129fe99'/>
      <parameter type-id='78c01427'/>
      <return type-id='5eeb959f'/>
    </function-type>
    <function-type size-in-bits='64' id='e9d6b7ef'>
      <parameter type-id='3ce73935'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='80f4b756'/>
      <return type-id='947b0c99'/>
    </function-type>
    <function-type size-in-bits='64' id='403dbc71'>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='01d3aa28'>
      <parameter type-id='dd6f38ba'/>
      <return type-id='b7d882aa'/>
    </function-type>
    <function-type size-in-bits='64' id='fd6f4bc2'>
      <parameter type-id='dd6f38ba'/>
      <parameter type-id='b7f33fbf'/>
      <return type-id='b7d882aa'/>
    </function-type>
    <function-type size-in-bits='64' id='12fda402'>
      <parameter type-id='dd6f38ba'/>
      <parameter type-id='893bf065'/>
      <parameter type-id='90421557'/>
      <parameter type-id='7d3cd834'/>
      <return type-id='b7d882aa'/>
    </function-type>
    <function-type size-in-bits='64' id='82851b96'>
      <parameter type-id='dd6f38ba'/>
      <parameter type-id='c3274aad'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='8f92235e'/>
      <parameter type-id='f61d645c'/>
      <parameter type-id='964adc7a'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='b7d882aa'/>
    </function-type>
    <function-type size-in-bits='64' id='26a72ca0'>
      <parameter type-id='dd6f38ba'/>
      <parameter type-id='c3274aad'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='8f92235e'/>
      <parameter type-id='aceb4dd2'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='b7d882aa'/>
    </function-type>
    <function-type size-in-bits='64' id='db298a98'>
      <parameter type-id='dd6f38ba'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='71fd8140'/>
      <return type-id='b7d882aa'/>
    </function-type>
    <function-type size-in-bits='64' id='2df0c2a9'>
      <parameter type-id='dd6f38ba'/>
      <parameter type-id='a6798dcc'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='3d224611'/>
      <return type-id='b7d882aa'/>
    </function-type>
    <function-type size-in-bits='64' id='ab40cd51'>
      <parameter type-id='dd6f38ba'/>
      <parameter type-id='821a440f'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='b7d882aa'/>
    </function-type>
    <function-type size-in-bits='64' id='5968f7e9'>
      <parameter type-id='dd6f38ba'/>
      <parameter type-id='b839fc6e'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='ad73f510'/>
      <return type-id='b7d882aa'/>
    </function-type>
    <function-type size-in-bits='64' id='1494f6da'>
      <parameter type-id='dd6f38ba'/>
      <parameter type-id='964adc7a'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='b7d882aa'/>
    </function-type>
    <function-type size-in-bits='64' id='86de6dfe'>
      <parameter type-id='dd6f38ba'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='10816581'/>
      <return type-id='b7d882aa'/>
    </function-type>
    <function-type size-in-bits='64' id='6ea1f73b'>
      <parameter type-id='dd6f38ba'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='5eeb959f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='8f92235e'/>
      <parameter type-id='2bed055d'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='b7d882aa'/>
    </function-type>
    <function-type size-in-bits='64' id='6b780662'>
      <parameter type-id='dd6f38ba'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='001d9719'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='b7d882aa'/>
    </function-type>
    <function-type size-in-bits='64' id='97ef7f62'>
      <parameter type-id='86ab220f'/>
      <parameter type-id='c136caa4'/>
      <return type-id='b7d882aa'/>
    </function-type>
    <function-type size-in-bits='64' id='e24c0a1b'>
      <parameter type-id='e5e251e3'/>
      <return type-id='b7d882aa'/>
    </function-type>
    <function-type size-in-bits='64' id='4c2e7ed9'>
      <parameter type-id='e5e251e3'/>
      <parameter type-id='26518717'/>
      <return type-id='b7d882aa'/>
    </function-type>
    <function-type size-in-bits='64' id='d4e02b79'>
      <parameter type-id='e5e251e3'/>
      <parameter type-id='2cc1e116'/>
      <parameter type-id='90421557'/>
      <return type-id='b7d882aa'/>
    </function-type>
    <function-type size-in-bits='64' id='c07095a1'>
      <parameter type-id='e5e251e3'/>
      <parameter type-id='998535f2'/>
      <return type-id='b7d882aa'/>
    </function-type>
    <function-type size-in-bits='64' id='7744ad5f'>
      <parameter type-id='e5e251e3'/>
      <parameter type-id='998535f2'/>
      <parameter type-id='26518717'/>
      <return type-id='b7d882aa'/>
    </function-type>
    <function-type size-in-bits='64' id='ed1fce7b'>
      <parameter type-id='e5e251e3'/>
      <parameter type-id='998535f2'/>
      <parameter type-id='998535f2'/>
      <parameter type-id='c865e4b4'/>
      <return type-id='b7d882aa'/>
    </function-type>
    <function-type size-in-bits='64' id='0d600101'>
      <parameter type-id='e5e251e3'/>
      <parameter type-id='998535f2'/>
      <parameter type-id='c865e4b4'/>
      <return type-id='b7d882aa'/>
    </function-type>
    <function-type size-in-bits='64' id='d729df8c'>
      <parameter type-id='e5e251e3'/>
      <parameter type-id='da9b788a'/>
      <parameter type-id='90421557'/>
      <return type-id='b7d882aa'/>
    </function-type>
    <function-type size-in-bits='64' id='0541ac63'>
      <parameter type-id='e5e251e3'/>
      <parameter type-id='abf48cfd'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='b7d882aa'/>
    </function-type>
    <function-type size-in-bits='64' id='590d2f54'>
      <parameter type-id='e5e251e3'/>
      <parameter type-id='f3b18545'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='8f92235e'/>
      <parameter type-id='24fd9a37'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='b7d882aa'/>
    </function-type>
    <function-type size-in-bits='64' id='a210b9d9'>
      <parameter type-id='e5e251e3'/>
      <parameter type-id='1dfe286d'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='b7d882aa'/>
    </function-type>
    <function-type size-in-bits='64' id='41a3048f'>
      <parameter type-id='e5e251e3'/>
      <parameter type-id='bcd7f59b'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='b7d882aa'/>
    </function-type>
    <function-type size-in-bits='64' id='bcac80e1'>
      <parameter type-id='e5e251e3'/>
      <parameter type-id='c350bee5'/>
      <parameter type-id='bcd7f59b'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='b7d882aa'/>
    </function-type>
    <function-type size-in-bits='64' id='0c4a04ed'>
      <parameter type-id='e5e251e3'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='b7d882aa'/>
    </function-type>
    <function-type size-in-bits='64' id='85eaa8b3'>
      <parameter type-id='424c3b77'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='2a07b337'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='d512d53e'/>
      <parameter type-id='2466c03f'/>
      <return type-id='b7d882aa'/>
    </function-type>
    <function-type size-in-bits='64' id='84063ae1'>
      <parameter type-id='da2967fa'/>
      <parameter type-id='c122efa2'/>
      <return type-id='b7d882aa'/>
    </function-type>
    <function-type size-in-bits='64' id='b9549eb6'>
      <parameter type-id='80f4b756'/>
      <return type-id='b7d882aa'/>
    </function-type>
    <function-type size-in-bits='64' id='01572233'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='e44ae812'/>
      <return type-id='b7d882aa'/>
    </function-type>
    <function-type size-in-bits='64' id='677172ac'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='2a07b337'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='bb017367'/>
      <return type-id='b7d882aa'/>
    </function-type>
    <function-type size-in-bits='64' id='51455628'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='9136eedc'/>
      <parameter type-id='26160ab0'/>
      <return type-id='b7d882aa'/>
    </function-type>
    <function-type size-in-bits='64' id='6554b479'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='8fca76c4'/>
      <parameter type-id='ac46bf6b'/>
      <return type-id='b7d882aa'/>
    </function-type>
    <function-type size-in-bits='64' id='6d37f553'>
      <parameter type-id='b7d882aa'/>
      <parameter type-id='80f4b756'/>
      <return type-id='b7d882aa'/>
    </function-type>
    <function-type size-in-bits='64' id='5436ea50'>
      <parameter type-id='f92f3980'/>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type size-in-bits='64' id='d1ac106d'>
      <parameter type-id='b129fe99'/>
      <parameter type-id='8f92235e'/>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type size-in-bits='64' id='9e0a91d8'>
      <parameter type-id='da2967fa'/>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type size-in-bits='64' id='4efba58e'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='cca79308'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type size-in-bits='64' id='05b88424'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='4038ec40'/>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type size-in-bits='64' id='4c7e4bed'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='23c4c97b'/>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type size-in-bits='64' id='5c1766ad'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='8ba4a96d'/>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type size-in-bits='64' id='57bc955d'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='d6ca97ff'/>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type size-in-bits='64' id='5b3d084a'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b1e0d20a'/>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type size-in-bits='64' id='d843b523'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='4ee64d57'/>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type size-in-bits='64' id='1ce71f32'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type size-in-bits='64' id='80b387f3'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type size-in-bits='64' id='7ee67639'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type size-in-bits='64' id='ae2eaa42'>
      <return type-id='8f92235e'/>
    </function-type>
    <function-type size-in-bits='64' id='2b94b5cc'>
      <parameter type-id='028c9eaf'/>
      <return type-id='8f92235e'/>
    </function-type>
    <function-type size-in-bits='64' id='45c2eb86'>
      <parameter type-id='b129fe99'/>
      <return type-id='8f92235e'/>
    </function-type>
    <function-type size-in-bits='64' id='a528a717'>
      <parameter type-id='dd6f38ba'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='5c51ce20'>
      <parameter type-id='86ab220f'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='a2623c28'>
      <parameter type-id='e5e251e3'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='1f965177'>
      <parameter type-id='f9f04166'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='6c6f182c'>
      <parameter type-id='424c3b77'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='fda39aa9'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='80f4b756'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='ef43fc87'>
      <parameter type-id='da2967fa'/>
      <parameter type-id='78c01427'/>
      <return type-id='eaa32e2f'/>
    </function-type>
  </abi-instr>
</abi-corpus>
