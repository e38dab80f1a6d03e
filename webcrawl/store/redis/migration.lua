-- The migration from format 1. Each call may be made any number of times, and by anybody.

local function is_old_format() return read('HGET', state, 'format') == '1' end

-- On the control keys. Once another process has ended the migration, these hold nothing old.

function op.scan_old(args)
  if not is_old_format() then return { '0', {} } end
  return read('HSCAN', prefix .. args.hash, args.cursor, 'COUNT', AT_ONCE)
end

function op.read_old_entry(args)
  return is_old_format() and op.read_entry(args)
end

function op.end_migration(args)
  if not is_old_format() then return end
  for _, name in ipairs(args.old_keys) do write('UNLINK', prefix .. name) end
  set_field(state, 'format', args.format)
end

-- In a partition.

function op.adopt(args)
  for name, value in pairs(args.fields) do
    if read('HEXISTS', prefix .. args.hash, name) == 0 then
      if args.hash == 'files' then
        put_file(name, value)
      else
        set_field(prefix .. args.hash, name, value)
      end
    end
  end
end

-- Moves the fingerprints that the last call gave, now in decimal, and gives more.
function op.move_fingerprints(args)
  local old, added = prefix .. 'fingerprints', {}
  for i, name in ipairs(args.names) do
    if write('HDEL', old, name) == 1 then
      added[#added + 1] = args.pairs[2 * i - 1]
      added[#added + 1] = args.pairs[2 * i]
    end
  end
  change_index({}, added)
  return args.cursor and read('HSCAN', old, args.cursor, 'COUNT', AT_ONCE)
end

function op.count_old_urls(args)
  return scan_step(args, function(name, flat)
    local host, unflushed = find_host(name), inner(hashes, urls_key(name))
    for i = 1, #flat, 2 do
      local url = parse_url(flat[i], unflushed[flat[i]] or flat[i + 1])
      if url.is_old then reflag(host, url, url.in_sitemap) end
    end
    write_host_row(host)
    flush()
  end)
end
