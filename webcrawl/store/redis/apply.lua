-- In a partition: applying one step of a journal entry, once.

local function set_outcome(host, key, stored, text)
  if stored then put_url(host, parse_url(key, stored), parse_url(key, text)) end
end

local function revise(host, key, stored, revision)
  local old = stored and parse_url(key, stored)
  if old and old.state == revision[1] and old.reason == revision[2] then
    put_url(host, old, parse_url(key, revision[3]))
  end
end

local function add_link(host, key, stored, text)
  local link = parse_url(key, text)
  if not stored then return put_url(host, nil, link) end
  local old = parse_url(key, stored)
  local is_new_seed = link.is_seed and not old.is_seed
  local replaces = (old.state == REFUSED and LIFTABLE[old.reason])
    or (is_new_seed and (old.state == QUEUED or old.reason == 'trap'))
  if replaces and link.state == QUEUED and not has_captures(old) then
    put_url(host, old, link)
  elseif is_new_seed then
    local flagged = parse_url(key, stored)
    flagged.is_seed, flagged.in_sitemap = true, link.in_sitemap
    put_url(host, old, flagged)
  elseif link.in_sitemap and not old.in_sitemap then
    reflag(host, old, true)
  end
end

local function change_urls(host, changes, change)
  if not changes then return end
  local hash, keys, values = urls_key(host.name), changes[1], changes[2]
  local stored, unflushed = hash_values(hash, keys), inner(hashes, hash)
  for i, key in ipairs(keys) do change(host, key, unflushed[key] or stored[i], values[i]) end
end

local function write_host(host, record)
  host.next_at, host.wakes = record.next_at, record.wakes
  host.waits_for, host.failing = record.waits_for or false, record.failing or false
  park(host, record.parked)
  set_field(prefix .. 'facts', host.name, record.facts)
  if record.rules then set_field(prefix .. 'rules', host.name, record.rules) end
end

local function change_host(name, change, now)
  local host = open_host(name)
  change_urls(host, change.outcomes, set_outcome)
  change_urls(host, change.revisions, revise)
  change_urls(host, change.links, add_link)
  if change.record then write_host(host, change.record) end
  if change.unpark and change.unpark == host.parked and not host.wakes then park(host, false) end
  if change.release then free_host(host) end
  host.inlinks = host.inlinks + (change.inlinks or 0)
  save_host(host, now)
end

local function add_votes(site, new)
  local stored = read('HGET', prefix .. 'votes', site)
  local votes = stored and cjson.decode(stored) or {}
  for sponsor, distance in pairs(new) do
    votes[sponsor] = math.min(distance, votes[sponsor] or distance)
  end
  set_field(prefix .. 'votes', site, cjson.encode(votes))
end

local function raise_scope_prefix(name, value)
  local old = read('HGET', prefix .. 'marks', name)
  if not old or tonumber(old) < value then set_field(prefix .. 'marks', name, whole(value)) end
end

-- What a step does with each name and value under these fields.
local BY_NAME = {
  votes = add_votes,
  marks = raise_scope_prefix,
  files = put_file,
  spent = function(name, amount) add_to(prefix .. 'spent', name, amount) end,
  blobs = function(name, text) set_field(prefix .. 'blobs', name, text ~= '' and text) end,
  cards = function(id, entry) set_field(CARDS, id, entry) end,
}

local function apply_step(writer, step)
  for field, changes in pairs(step) do
    if BY_NAME[field] then
      for name, value in pairs(changes) do BY_NAME[field](name, value) end
    end
  end
  for _, change in ipairs(step.hosts or {}) do change_host(change.name, change, step.now) end
  if step.forgotten or step.originals then
    change_index(step.forgotten or {}, step.originals or {})
  end
  if step.unclaimed then end_claims(writer, step.unclaimed) end
end

-- A writer's entries have rising numbers, and it is a member until its last one is applied. So a
-- step that comes late, from whoever, is known and skipped. ARGV[5] is the step.
function op.apply(args)
  local applied = read('HGET', MEMBERS, args.writer)
  if applied then
    local number, steps = string.match(applied, '(%d+) (%d+)')
    number, steps = tonumber(number), tonumber(steps)
    if args.number > number then steps = 0 end
    if args.number >= number and args.step >= steps then
      if args.step > steps then return false end -- the step before it was lost on its way
      apply_step(args.writer, cjson.decode(ARGV[5]))
      set_field(MEMBERS, args.writer, whole(args.number) .. ' ' .. whole(steps + 1))
    end
  end
  return true
end

-- Frees some of what a retired worker holds. While more is left, it returns a cursor.
function op.evict(args)
  write('HDEL', MEMBERS, args.worker)
  reserve(args.worker, {})
  local work, names, freed = 0, read('HKEYS', held_key(args.worker)), 0
  while freed < #names and work < 2 * AT_ONCE do
    freed = freed + 1
    local host = open_host(names[freed])
    host.interrupted_at = args.now
    work = work + 5 + free_host(host)
    save_host(host, args.now)
  end
  local cursor = drop_claims(args.worker, args.cursor)
  return (freed < #names or cursor ~= '0') and cursor
end
