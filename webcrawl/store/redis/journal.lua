-- On the control keys: the commit point, and the end of a commit.

local JOURNAL, CLAIMS, WANTED = prefix .. 'journal', prefix .. 'claims', prefix .. 'wanted'
local READY, RETIRING = prefix .. 'lines', prefix .. 'retiring'

local function entry_key(writer) return prefix .. 'entry:' .. writer end

-- When each partition's first hosts are due, so that nobody need ask an idle one.
local function publish_ready(summaries)
  for partition, text in pairs(summaries) do
    local summary = cjson.decode(text)
    if summary.version > tonumber(read('HGET', prefix .. 'line_versions', partition) or 0) then
      set_field(prefix .. 'line_versions', partition, whole(summary.version))
      set_field(READY, partition, next(summary.due) ~= nil and text)
    end
  end
  flush()
end

local function write_files(files, lost)
  local function replace(name, file)
    local old = read('HGET', prefix .. 'files', name)
    if old then write('HDEL', prefix .. 'files:' .. cjson.decode(old)[2], name) end
    if file then
      write('HSET', prefix .. 'files', name, file)
      write('HSET', prefix .. 'files:' .. cjson.decode(file)[2], name, '')
    else
      write('HDEL', prefix .. 'files', name)
    end
  end
  for name, file in pairs(files) do replace(name, file) end
  for _, name in ipairs(lost) do replace(name, false) end
end

local function raise_scope_prefixes(names, values)
  for i, old in ipairs(hash_values(prefix .. 'marks', names)) do
    if not old or tonumber(old) < values[i] then
      set_field(prefix .. 'marks', names[i], whole(values[i]))
    end
  end
end

local function end_claims(fingerprints)
  write_each('HDEL', CLAIMS, fingerprints)
end

-- Once this has run, the batch counts. ARGV[5] is the entry: what the partitions must do.
function op.commit(args)
  local writer, entry = args.writer, ARGV[5]
  local token, number = string.match(read('HGET', MEMBERS, writer), '(%S+) (%S+)')
  if token == args.token then return { number = tonumber(number) } end
  if read('HEXISTS', JOURNAL, writer) == 1 then return { must_wait = true } end
  number = '0'
  for name, content in pairs(args.blobs) do
    if content ~= '' then refuse_if_full() end
    set_field(prefix .. 'blobs', name, content ~= '' and content)
  end
  if entry then
    refuse_if_full()
    write('SET', entry_key(writer), entry)
    -- By the clock too, so that numbers still rise after a failover has lost the last ones.
    number = whole(math.max((read('HGET', state, 'last_entry') or 0) + 1, args.now * 1000))
    set_field(state, 'last_entry', number)
    set_field(JOURNAL, writer, number .. ' ' .. args.now)
  else
    end_claims(args.unclaimed)
  end
  set_field(MEMBERS, writer, args.token .. ' ' .. number)
  raise_scope_prefixes(args.scope_prefixes, args.scope_values)
  for name, amount in pairs(args.spent) do add_to(prefix .. 'spent', name, amount) end
  for name, amount in pairs(args.tallies) do
    write('HINCRBY', prefix .. 'tallies', name, whole(amount))
  end
  write_files(args.files, args.lost_files)
  return { number = tonumber(number) }
end

local function open_entry_number(writer)
  return tonumber(string.match(read('HGET', JOURNAL, writer) or '', '^%d+') or '')
end

function op.read_entry(args)
  local number = open_entry_number(args.writer)
  return number and { number, read('GET', entry_key(args.writer)) }
end

-- Every partition has applied the entry.
function op.close_entry(args)
  publish_ready(args.ready)
  if open_entry_number(args.writer) ~= args.number then return end
  local ending = cjson.decode(ARGV[5])
  end_claims(ending.unclaimed)
  write_each('HDEL', WANTED, ending.released)
  write('DEL', entry_key(args.writer))
  set_field(JOURNAL, args.writer, false)
end

function op.overview(args)
  publish_ready(args.ready)
  return {
    last_entry = read('HGET', state, 'last_entry'),
    journal = whole_hash(JOURNAL),
    retiring = whole_hash(RETIRING),
    ready = whole_hash(READY),
  }
end

function op.files(args)
  local key = prefix .. 'files'
  if args.writer then return { '0', hash_values(key, read('HKEYS', key .. ':' .. args.writer)) } end
  local page, files = read('HSCAN', key, args.cursor, 'COUNT', AT_ONCE), {}
  for i = 2, #page[2], 2 do files[i / 2] = page[2][i] end
  return { page[1], files }
end

function op.set_state(args)
  set_field(state, args.field, args.value)
end

function op.write_values(args)
  for name, value in pairs(args.values) do set_field(prefix .. 'values', name, value) end
  add_to(state, 'revision', 1)
end

function op.read_blob(args)
  return { content = read('HGET', prefix .. 'blobs', args.name) or '' }
end
